"""Non-negative numbers with a float's precision and no limit on their exponent.

A million-state counter is wrong 1e-88000 of the time. Logarithms would hold that too, but their
sums are several times slower and lose digits. The number m·2^(512·e) is stored as m + e·i, so
that numpy and numba treat it as one value.
"""

import math

from fewbits.loops import compiled

Wide = complex

ZERO = complex(0, -math.inf)
ONE = complex(1, 0)
INFINITY = complex(1, math.inf)
_UNIT = 2.0**512
LOG_UNIT = math.log(_UNIT)
_HIGH = 2.0**256
_LOW = 2.0**-256


@compiled(inline="always")
def _normal(mantissa: float, exponent: float) -> Wide:
    """Bring a mantissa one step of 2^512 towards the range from 2^−256 to 2^256."""
    if mantissa >= _HIGH:
        return complex(mantissa / _UNIT, exponent + 1)
    if mantissa < _LOW:
        return complex(mantissa * _UNIT, exponent - 1)
    return complex(mantissa, exponent)


@compiled()
def widen(value: float | Wide) -> Wide:
    """Convert a float to a wide number. One that is wide already keeps its value."""
    if not value.real:
        return ZERO
    # The smallest floats need two steps.
    once = _normal(value.real, value.imag)
    return _normal(once.real, once.imag)


@compiled()
def log10(value: Wide) -> float:
    """Return the base-10 logarithm of a wide number."""
    if value.real == 0:
        return -math.inf
    return math.log10(value.real) + value.imag * math.log10(_UNIT)


@compiled()
def plus(a: Wide, b: Wide) -> Wide:
    """Add two wide numbers.

    The one with the lower exponent is scaled to the other's. If that is two or more steps, it is
    too small to count.
    """
    if a.imag == b.imag:
        return _normal(a.real + b.real, a.imag)
    if a.imag < b.imag:
        a, b = b, a
    return _normal(a.real + b.real / _UNIT, a.imag) if a.imag == b.imag + 1 else a


@compiled()
def times(a: Wide, b: Wide) -> Wide:
    """Multiply two wide numbers, which must not be zero and infinity."""
    return _normal(a.real * b.real, a.imag + b.imag)


@compiled(error_model="numpy")
def over(a: Wide, b: Wide) -> Wide:
    """Divide two wide numbers. 0/0 is 0, and anything else over 0 is infinite."""
    if b.real == 0:
        return INFINITY if a.real else ZERO
    return _normal(a.real / b.real, a.imag - b.imag)
