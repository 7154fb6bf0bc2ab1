"""The predictor of Cover and Shenhar (1977), and other rules that fit its table of contexts."""

import math
from typing import Any, ClassVar, Literal, Self, cast

from fewbits.spec.core import Core, at_most_four, bits_for
from fewbits.spec.errors import InputError, require_choice, require_range
from fewbits.spec.lfsr import DEFAULT_LENGTH, MAX_DRAW_BITS, TAPS, Lfsr

DEFAULT_RULE = "blackwell"
DEFAULT_WIDTH = 12
MAX_WIDTH = 24
MAX_CONTEXTS = 1 << 16
MAX_SYMBOLS = 8
MAX_HORIZON = 10**14
MAX_FLIP_FLOPS = 1024

RULES = {"blackwell": 2, "hannan": 4, "counter": 1, "majority": 1}
"""Each rule of guessing, with the narrowest counters that it allows."""
_RULES_THAT_USE = {
    "random_bits": ("blackwell", "majority"),
    "alphabet": ("blackwell",),
    "horizon": ("counter",),
}
_LFSR_KEYS = ("seed", "lfsr_bits")
_DRAW_KEYS = ("random", *_LFSR_KEYS)


class Predictor(Core):
    """Guesses each sample from what followed the last `order` samples before.

    Each context has its own counters of `width` bits, which `rule` moves and turns into a guess.
    `width` is 12, or what suits a run of `horizon` samples. Each guess takes one random draw,
    from an LFSR of `lfsr_bits` with `seed` or, with `random="port"`, from the input. The counters
    are in block RAM, or with `flip_flops` in registers.
    """

    kind = "predictor"
    headline = ("order", "width", "rule")

    order: int = 8
    width: int = cast(int, None)  # Filled in below, so that it is always saved.
    rule: str = cast(str, None)  # Likewise.
    seed: int = 1
    random: Literal["lfsr", "port"] = "lfsr"
    random_bits: int | None = None
    alphabet: int = 2
    horizon: int | None = None
    lfsr_bits: int | None = None
    flip_flops: bool | None = None

    width_chosen: ClassVar[bool]
    """Whether this one's width was asked for. A monitor has a default of its own."""
    rule_chosen: ClassVar[bool]
    """Whether this one's rule was asked for. If not, the design of a monitor chooses one."""

    def __post_init__(self) -> None:
        """Note whether the rule and the width were asked for, fill them in if not, and validate."""
        width_given = self.width is not None
        keys = vars(self)  # This gets round `frozen`.
        keys.update(
            rule_chosen=self.rule is not None, width_chosen=width_given or self.horizon is not None
        )
        if not self.rule_chosen:
            keys["rule"] = DEFAULT_RULE
        if not width_given:
            keys["width"] = DEFAULT_WIDTH
        super().__post_init__()
        if self.horizon is not None:
            suited = self._width_for(self.horizon)
            if width_given and self.width != suited:
                raise InputError(
                    f"horizon={self.horizon} needs width={suited}; give only one of the two"
                )
            keys["width"] = suited
        self._require_room()

    def validate(self) -> None:
        """Check each key against the limits of the rule."""
        require_choice("rule", self.rule, RULES)
        self._refuse_unused_keys()
        require_range("width", self.width, RULES[self.rule], MAX_WIDTH)
        require_range("alphabet", self.alphabet, 2, MAX_SYMBOLS)
        highest = int(math.log2(MAX_CONTEXTS) / math.log2(self.alphabet))
        name = "order" if self.alphabet == 2 else f"with {self.alphabet} symbols, order"
        require_range(name, self.order, 0, highest)
        if self.random_bits is not None:
            require_range("random_bits", self.random_bits, 1, MAX_DRAW_BITS)
            if self.rule == "majority" and self.random_bits >= self.width:
                raise InputError("for rule=majority, random_bits must be less than width")
        if self.horizon is not None:
            require_range("horizon", self.horizon, 1, MAX_HORIZON)

    def _refuse_unused_keys(self) -> None:
        """Refuse a key that is not at its default, if this rule and source of draws ignore it."""
        for key in (*_DRAW_KEYS, *_RULES_THAT_USE):
            if getattr(self, key) == getattr(Predictor, key):
                continue
            if self.rule not in (users := _RULES_THAT_USE.get(key, RULES)):
                raise InputError(
                    f"rule={self.rule} has no use for {key}, which is for {', '.join(users)}"
                )
            if key in _DRAW_KEYS and not self.draw_bits:
                raise InputError(f"rule={self.rule} has no use for {key} without random_bits")
            if key in _LFSR_KEYS and self.random == "port":
                raise InputError(f"random=port has no LFSR, so it has no use for {key}")

    def _require_room(self) -> None:
        """Check the limits that depend on the width, which a horizon may have set."""
        if self.lfsr_bits is not None:
            require_range("lfsr_bits", self.lfsr_bits, max(self.draw_bits, min(TAPS)), max(TAPS))
        _ = self.lfsr  # It refuses a seed or a draw that does not suit its length.
        if self.flip_flops and self.memory_bits > MAX_FLIP_FLOPS:
            raise InputError(
                f"flip_flops is for tables of up to {MAX_FLIP_FLOPS:,} bits, and this one has "
                f"{self.memory_bits:,}; leave it out, or lower the order or the width"
            )

    def _width_for(self, horizon: int) -> int:
        """Return the best width: K states cost K/8 misses a context, and 1/2K a sample.

        K is the 2^width states of a counter. Only the counter rule takes a horizon.
        """
        return min(
            range(1, MAX_WIDTH + 1),
            key=lambda width: self.contexts * 2**width / 8 + horizon / 2 ** (width + 1),
        )

    def changed(self, **keys: Any) -> Self:
        """Return the predictor with other `keys`. A new horizon brings its own width."""
        return super().changed(**({"width": None} if "horizon" in keys else {}) | keys)

    @property
    def contexts(self) -> int:
        """The number of contexts, each of which is a row of the table."""
        return int(self.alphabet**self.order)

    @property
    def counters(self) -> int:
        """The number of counters in each context.

        Blackwell's rule has each symbol's regret. Hannan's has the lead of ones over zeros, and the
        visits. The others have one level.
        """
        return {"blackwell": self.alphabet, "hannan": 2}.get(self.rule, 1)

    @property
    def draw_bits(self) -> int:
        """The width of one random draw. All rules but Blackwell's get their odds exactly.

        Hannan's noise grows as the root of a count of `width` bits, and has a sign. The counter
        rule guesses a one with the chance (level + ½)/2^width, which takes one more bit than the
        level. The majority rule draws only for its optional noise.
        """
        return {
            "blackwell": self.random_bits or self.width,
            "hannan": (self.width + 1) // 2 + 1,
            "counter": self.width + 1,
            "majority": self.random_bits or 0,
        }[self.rule]

    @property
    def lfsr(self) -> Lfsr | None:
        """The LFSR, unless the draws come from a port or the rule takes none."""
        if self.random == "port" or not self.draw_bits:
            return None
        return Lfsr(length=self.lfsr_bits or DEFAULT_LENGTH, width=self.draw_bits, seed=self.seed)

    @property
    def inputs(self) -> dict[str, int]:
        """The sample, and with `random="port"` the draw."""
        return super().inputs | ({"random": self.draw_bits} if self.random == "port" else {})

    @property
    def outputs(self) -> dict[str, int]:
        """The guess for the next sample."""
        return {"guess": bits_for(self.alphabet)}

    @property
    def memory_bits(self) -> int:
        """The bits of the table."""
        return self.contexts * self.counters * self.width

    @property
    def state_bits(self) -> int:
        """The bits of the table, the history and any LFSR."""
        # One more bit says whether the history has filled since reset.
        history = self.order * bits_for(self.alphabet) + (self.order > 0)
        return self.memory_bits + history + (self.lfsr.length if self.lfsr else 0)

    def scaled_down(self) -> Self:
        """Return the predictor with a few narrow counters and short draws.

        The limits only keep the state small enough for a model checker. Blackwell's rule has a
        counter for each symbol, so it gets a lower order and narrower counters than the others.
        """
        if self.rule != "blackwell":
            noise = self.random_bits and min(self.random_bits, 3)
            order = min(self.order, 2)
            width = min(self.width, 4)
            return self.changed(order=order, width=width, random_bits=noise, horizon=None)
        bits = 2 if self.draw_bits > 2 or self.width > 3 else self.random_bits
        symbols = at_most_four(self.alphabet)
        width = min(self.width, 3 if symbols < 4 else 2)
        return self.changed(
            order=min(self.order, 1), width=width, random_bits=bits, alphabet=symbols
        )
