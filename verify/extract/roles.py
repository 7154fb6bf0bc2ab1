"""Finds what each port of a user's module is for.

A *role* is such a purpose: clock, reset, valid, tick_port, sample, decision or clear. Any other
input is held at a value (`set`), or is high at random (`chance`). A leading `!` on a port's name
makes it active low. An inner signal can stand in for any port. As an input it is *cut*: what drove
it drops out.

`Roles` has the user's text for each role, or None if none was given. Its `set` and `chance` are
keyed by such texts, and `values` has what the sample port carries for each symbol. `word` is the
samples on each clock, which `input` says come as "flags" or as a "count".
"""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import product
from math import prod
from statistics import fmean
from typing import Literal, NamedTuple

from fewbits.spec.core import MAX_HYPOTHESES, bits_for
from fewbits.spec.errors import InputError, flag, require_range
from fewbits.spec.numbers import as_source_text
from fewbits.spec.wiring import Wiring
from fewbits.verify.extract.netlist import Bit, Netlist

MAX_RANDOM_INPUTS = 6
_USUAL_NAMES = {
    "clock": ("clk",), "reset": ("rst", "!rst_n"), "valid": ("valid",), "tick_port": ("tick",),
    "clear": ("clear",),
}  # fmt: skip
_NAMEABLE = "clock", "reset", "valid", "tick_port", "sample", "decision"
_BASES = {"b": 2, "o": 8, "d": 10, "h": 16}


class Roles(Wiring):
    """A module's wiring, with the `word`, `input`, `tick` and `latch` of its requirement.

    Each entry of `chance` is a list of numbers here. A latch may have a port `clear`. The `quiet`
    symbol is the first case's likelier one, which the input carries during a reset or a clear.
    """

    word: int = 1
    input: Literal["flags", "count"] = "flags"
    tick: float | None = None
    latch: bool = False
    quiet: int = 0


class Pin(NamedTuple):
    """The nets that play one role. There are none if the module does without."""

    name: str = ""
    bits: tuple[Bit, ...] = ()
    inverted: bool = False

    @property
    def width(self) -> int:
        """The number of nets."""
        return len(self.bits)

    def level(self, value: int) -> int:
        """Return what the nets carry to mean `value`."""
        return value ^ ((1 << self.width) - 1) if self.inverted else value


class Drive(NamedTuple):
    """What the inputs carry on one clock. `symbol` and `event` index those of `Pins`."""

    symbol: int = 0
    event: int = 0
    valid: bool = True
    reset: bool = False
    clear: bool = False
    tick: bool = False


@dataclass(frozen=True)
class Pins:
    """The nets in each role, the `ties` that hold other inputs, and the inner signals to `cut`.

    `symbols` are the sample port's values: for each symbol, or for each number of ones in a word.
    """

    roles: Roles
    clock: Pin
    reset: Pin
    valid: Pin
    tick_port: Pin
    sample: Pin
    decision: Pin
    random: tuple[Pin, ...]
    ties: dict[Bit, int]
    symbols: tuple[int, ...]
    clear: Pin
    cut: tuple[Pin, ...]

    @cached_property
    def events(self) -> list[tuple[int, ...]]:
        """Each choice of levels for the `random` inputs, beginning with their likelier ones."""
        chances = self.roles.chance.values()
        return list(product(*((1, 0) if fmean(each) > 0.5 else (0, 1) for each in chances)))

    @property
    def quiet(self) -> Drive:
        """A quiet sample. A word's symbols are its numbers of ones, so −1 is that of all ones."""
        return Drive(-self.roles.quiet if self.roles.word > 1 else self.roles.quiet)

    @property
    def cut_bits(self) -> set[Bit]:
        """The nets of the signals that are `cut`."""
        return {bit for pin in self.cut for bit in pin.bits}

    @property
    def resetting(self) -> dict[Bit, bool]:
        """The net of any reset, with the level at which it is active."""
        return dict.fromkeys(self.reset.bits, not self.reset.inverted)

    def driven(self, drive: Drive) -> list[tuple[Pin, int]]:
        """List each input that is not held, in the circuit's order, with its value in `drive`."""
        return [
            (self.reset, drive.reset),
            (self.clear, drive.clear),
            (self.valid, drive.valid),
            (self.sample, self.symbols[drive.symbol]),
            *zip(self.random, self.events[drive.event], strict=True),
            (self.tick_port, drive.tick),
        ]

    def controls(self, with_valid: bool) -> int:
        """Count the circuit's first inputs: any reset and clear, and `with_valid` that too."""
        return self.reset.width + self.clear.width + self.valid.width * with_valid

    def chance(self, event: int, decision: int) -> float:
        """Return the chance of one of the `events`, where `decision` is the right one.

        The random inputs are independent, so each event's chance is a product. An input has one
        chance of being high for all decisions, or one for each.
        """
        highs = [each[decision % len(each)] for each in self.roles.chance.values()]
        pairs = zip(self.events[event], highs, strict=True)
        return prod((high if level else 1 - high for level, high in pairs), start=1.0)


def connect(netlist: Netlist, roles: Roles, alphabet: int) -> Pins:
    """Find each role's nets, and check that none has two.

    The ports that the user named are taken first. Each other role then looks for its usual name
    among the inputs that are still free.

    `alphabet` is the number of symbols. `clear` cannot be named, and is looked for only if the
    alarm is to latch.
    """
    stated = {role: text for role in _NAMEABLE if (text := getattr(roles, role)) is not None}
    named = {
        role: _pin(netlist, text, role, may_be_inner=role in stated or role == "decision")
        for role, text in ({"sample": "sample", "decision": "decision"} | stated).items()
    }
    held = [(_pin(netlist, text, "set"), value) for text, value in roles.set.items()]
    require_range("the number of inputs with a chance", len(roles.chance), 0, MAX_RANDOM_INPUTS)
    random = tuple(_pin(netlist, text, "chance") for text in roles.chance)
    given = [pin for role, pin in named.items() if role != "decision"]
    given += [*random, *(pin for pin, _ in held)]
    taken = _claimed_nets(given)
    for role in _USUAL_NAMES:
        if role not in named:
            is_wanted = role != "clear" or roles.latch
            named[role] = _by_usual_name(netlist, role, taken) if is_wanted else Pin()
    if named["tick_port"].bits and roles.tick is None:
        raise InputError(
            f"nothing says how often {named['tick_port'].name} of {netlist.top} comes; "
            'give tick = "1ms" in the requirement, or --tick to audit'
        )
    ties = {
        bit: pin.level(_number(value, pin)) >> position & 1
        for pin, value in held
        for position, bit in enumerate(pin.bits)
    }
    symbols = _symbols(named["sample"], roles, alphabet)
    cut = tuple(pin for pin in given if not netlist.input_bits.issuperset(pin.bits))
    for pin in cut:
        if str in map(type, pin.bits) or netlist.cone(named["decision"].bits).isdisjoint(pin.bits):
            raise InputError(
                f"{pin.name} cannot be cut, since no logic behind {named['decision'].name} reads "
                "it: it is a constant, unused, or a variable of one process; cut a signal beside it"
            )
        # Amaranth makes one net of a signal and its plain copies.
        names = {name.split(".")[-1] for name, bits in netlist.wires.items() if pin.bits[0] in bits}
        if len(names) > 1:
            raise InputError(
                f"{pin.name} cannot be cut alone, since {' and '.join(sorted(names))} are one net"
            )
    return Pins(roles, **named, random=random, ties=ties, symbols=symbols, cut=cut)


def _by_usual_name(netlist: Netlist, role: str, taken: set[Bit]) -> Pin:
    """Find the first input with a usual name for `role` whose nets are not `taken`, if any."""
    for text in _USUAL_NAMES[role]:
        port = netlist.inputs.get(text.removeprefix("!"))
        if port and taken.isdisjoint(port.bits.values()):
            return _pin(netlist, text, role)
    return Pin()


def _pin(netlist: Netlist, text: str, role: str, may_be_inner: bool = True) -> Pin:
    """Find the nets that `text` names for a `role`, such as `!rst_n` or `status[2]`.

    Unless it `may_be_inner`, the signal must be a port. A name is
    tried whole before it is read as one bit of a signal. One that is missing, or too wide for its
    role, is refused with a hint.

    `netlist.indexed` has the nets of each port or signal by their index in the source. A decision
    may have the bits to number `MAX_HYPOTHESES`, the sample and a held input any number, and the
    others one.
    """
    name, option = text.removeprefix("!"), flag(role)
    if netlist.language == "vhdl":
        name = name.lower()  # as the netlist has it
    direction = "output" if role == "decision" else "input"
    ports = [name for name, port in netlist.ports.items() if port.direction == direction]
    signals, whole, index = netlist.indexed, name, None
    if name not in signals and (select := re.fullmatch(r"(.+)\[(\d+)\]", name)):
        whole, index = select[1], int(select[2])
    if whole not in (signals if may_be_inner else ports):
        close = get_close_matches(whole, signals.keys() - ports, n=1)
        raise InputError(
            f"{netlist.top} has no {direction} {whole}; "
            f"give {option} one of {', '.join(ports) or 'them, but it has none'}"
            + "".join(f", or an inner signal such as {each}" for each in close)
        )
    bits = signals[whole]
    if index is not None and index not in bits:
        raise InputError(f"{whole} has no bit {index}")
    pin = Pin(name, tuple(bits.values()) if index is None else (bits[index],), text.startswith("!"))
    widest = bits_for(MAX_HYPOTHESES) if role == "decision" else 1
    if pin.width > widest and role not in ("sample", "set"):
        raise InputError(
            f"{name} has {pin.width} bits, too many for {option}; "
            f"pick one, as in {name}[{next(iter(bits))}]"
        )
    return pin


def _claimed_nets(pins: list[Pin]) -> set[Bit]:
    """Return all the nets of `pins`, and refuse one that is in two of them."""
    claimed: set[Bit] = set()
    for pin in pins:
        if not claimed.isdisjoint(pin.bits):
            raise InputError(f"{pin.name} is given two roles; name another signal for one of them")
        claimed.update(pin.bits)
    return claimed


def _word_values(sample: Pin, roles: Roles) -> tuple[int, ...]:
    """Return the sample port's value for each number of ones in a word, from none to all.

    A port that takes a count has the number itself, or its largest value if that is less. For flags
    it has so many of the lowest bits set, and stands for every word with as many ones.
    """
    width, counts = sample.width, range(roles.word + 1)
    if roles.values is not None:
        raise InputError("--values is for one sample a clock, and not for words")
    if roles.input == "count":
        return tuple(min(ones, (1 << width) - 1) for ones in counts)
    if width != roles.word:
        hint = '; if it is their number, set input = "count"' * (width >= roles.word.bit_length())
        raise InputError(f"{sample.name} is {width} wide, and a word has {roles.word} flags{hint}")
    return tuple((1 << ones) - 1 for ones in counts)


def _symbols(sample: Pin, roles: Roles, alphabet: int) -> tuple[int, ...]:
    """Return the sample port's value for each symbol: the user's `values`, or else its number.

    With several samples on each clock, the symbols are the numbers of ones in a word.
    """
    if roles.word > 1:
        return _word_values(sample, roles)
    if (values := roles.values) is None:
        if sample.width != bits_for(alphabet):
            raise InputError(
                f"{sample.name} is {sample.width} wide and p has {alphabet} symbols; "
                "give the port's value for each symbol with --values, or the word's size"
            )
        return tuple(range(alphabet))
    symbols = tuple(_number(value, sample) for value in values)
    if not len(symbols) == len(set(symbols)) == alphabet:
        raise InputError(f"--values needs {alphabet} different values, one for each symbol in p")
    return symbols


def _number(value: int | str, pin: Pin) -> int:
    """Read a port's value, which is written as in Python or as in Verilog.

    The result is the bits that `pin` carries, so a negative number is in two's complement.
    """
    text = as_source_text(value).lower()
    try:
        based = re.fullmatch(r"\d*'([bodh])(\w+)", text)
        number = int(based[2], _BASES[based[1]]) if based else int(text, 0)
    except ValueError:
        raise InputError(f"{pin.name} cannot be {value!r}; write 5, 0b101 or 3'd5") from None
    # With w bits, the number may be signed or unsigned: from −2^(w−1) to 2^w − 1.
    size = 1 << pin.width
    if not -size <= 2 * number < 2 * size:
        raise InputError(f"{value} does not fit {pin.name}, which is {pin.width} wide")
    return number % size
