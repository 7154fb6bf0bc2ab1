"""How Blackwell's two regrets learn, with the tests for their ends made a clock early.

The next access will find its regret as it is now, or one step on. That depends on the guess,
which comes late. But one of the two is odd and the other even. So it is enough to know that
either is at an end: a clock later, the regret's lowest bit tells whether that one came true.

A table of regrets serves one *access* on each clock. The present one finds its two regrets in
`table.entry`, and leaves them in `table.updated`. `table.upcoming` has the next one's, without that
update.
"""

from amaranth import Cat, Module, Mux, Value

from fewbits.rtl.labels import named
from fewbits.rtl.pipeline import registered
from fewbits.rtl.ports import drive
from fewbits.rtl.ram_pipeline import RamPipeline


def learn_ahead(m: Module, table: RamPipeline, samples: list[Value], guess: Value) -> Value:
    """Step the regret of the symbol that was not guessed: up if it came, and else down.

    Returns whether that moves the regret's positive part.

    `_foresee` said a clock ago whether each regret may be at an end, and its lowest bit now
    confirms that. A regret `rests` if its symbol was guessed, or at its end. Its positive part is
    `free` to move unless the regret is negative, falls from 0, or rises from the top.

    `samples` ends with the next access's sample and then the present one's, which answers `guess`.
    """
    *_, next_sample, sample = samples
    turns = named("turns", sample ^ next_sample, "the next step goes the other way")
    learned, free = [], []
    for symbol, (regret, upcoming) in enumerate(zip(table.entry, table.upcoming, strict=True)):
        name = f"regret{symbol}"
        rises, will_rise, guessed = (
            bit if symbol else ~bit for bit in (sample, next_sample, guess)
        )
        may_end, may_stick = _foresee(m, name, upcoming, will_rise, turns)
        regret = named(name, regret)
        # The top is odd, and zero and the bottom are even.
        came_true = named(f"{name}_came_true", regret[0] ^ ~rises)
        # As a signed number, `Cat(1, ~rises)` is +1 or −1.
        stepped = named(f"{name}_stepped", (regret + Cat(1, ~rises).as_signed())[: len(regret)])
        rests = named(f"{name}_rests", guessed | may_end & came_true)
        learned.append(named(f"next_{name}", Mux(rests, regret.as_unsigned(), stepped)))
        free.append(named(f"{name}_free", ~regret[-1] & ~(may_stick & came_true)))
    drive(m, table, updated=Cat(learned))
    return Mux(guess, *free)


def _foresee(
    m: Module, name: str, upcoming: Value, will_rise: Value, turns: Value
) -> tuple[Value, Value]:
    """Return a clock later whether the regret, and whether its positive part, may be stuck.

    `upcoming` is the next access's regret without the present step. It is complemented if it will
    rise, so only a step down needs testing. Its middle bits must then be zeros for it to be 0 or
    the bottom, and the sign tells which. An odd value is one step short, and gets there only if the
    present step goes the same way, which `turns` rules out.
    """
    mirrored = Mux(will_rise, ~upcoming, upcoming).as_unsigned()
    mirrored = named(f"{name}_mirrored", mirrored, "so that its next step is down")
    ripples = ~mirrored[1:-1].any() & ~(mirrored[0] & turns)
    ripples = named(f"{name}_may_ripple", ripples, "a borrow may reach the sign")
    may_end = ripples & mirrored[-1]
    may_stick = ripples | mirrored[-1] & ~will_rise
    return (
        registered(m, may_end, f"{name}_may_end", "it may be at the end that it steps towards"),
        registered(m, may_stick, f"{name}_may_stick", "and so may its positive part"),
    )
