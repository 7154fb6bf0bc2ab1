"""Small deciders of every kind, for property tests."""

from hypothesis import strategies as st

from fewbits import (
    Block,
    Bucket,
    Counter,
    Ladder,
    Programmable,
    Randomized,
    Star,
    Steps,
    Streak,
    Table,
    TimedWindow,
    Window,
)

steps = st.one_of(st.integers(1, 9), st.floats(1, 4), st.just(1000))
votes = st.sampled_from([(-1, 1), (1, -1), (-1, 0, 1), (1, -1, 0, 1, -1)])
hysteresis = st.sampled_from([0, 0, 1, 2])


@st.composite
def decisions(draw, count):
    """`count` decisions that use each of 0 to some K − 1."""
    kinds = draw(st.integers(2, min(count, 4)))
    rest = [draw(st.integers(0, kinds - 1)) for _ in range(count - kinds)]
    return draw(st.permutations([*range(kinds), *rest]))


@st.composite
def banded(draw, longest):
    """A block length, thresholds within it, and their decisions."""
    length = draw(st.integers(1, longest))
    thresholds = sorted(draw(st.sets(st.integers(1, length), min_size=1, max_size=3)))
    return length, {"thresholds": thresholds, "decisions": draw(decisions(len(thresholds) + 1))}


@st.composite
def stars_with_sets(draw):
    alphabet, block = draw(st.sampled_from([(2, 1), (3, 1), (5, 1), (2, 2), (2, 5)]))
    seen = range(max(alphabet, block + 1))
    pulls = [[draw(st.integers(-1, 1)) for _ in seen] for _ in range(draw(st.integers(2, 5)))]
    outward, inward = ([[x for x in seen if leg[x] == way] for leg in pulls] for way in (1, -1))
    depth = draw(st.integers(1, 5))
    return Star(depth=depth, alphabet=alphabet, block=block, outward=outward, inward=inward)


@st.composite
def counters_with_steps(draw, kind=Steps, **more):
    states = draw(st.integers(2, 300))
    return kind(
        states=states,
        up=draw(steps),
        down=draw(steps),
        threshold=draw(st.integers(1, states - 1)),
        decisions=draw(decisions(2)),
        votes=draw(votes),
        hysteresis=draw(hysteresis),
        start=draw(st.integers(0, states - 1)),
        **{key: draw(values) for key, values in more.items()},
    )


@st.composite
def ladders(draw):
    sizes = draw(st.lists(st.integers(1, 20), min_size=2, max_size=6))
    up, down = ([draw(steps) for _ in sizes] for _ in range(2))
    keys = {"votes": draw(votes), "hysteresis": draw(hysteresis)}
    return Ladder(sizes=sizes, up=up, down=down, decisions=draw(decisions(len(sizes))), **keys)


@st.composite
def tables(draw):
    states, alphabet = draw(st.integers(2, 12)), draw(st.integers(2, 5))
    state = st.integers(0, states - 1)
    moves = [[draw(state) for _ in range(alphabet)] for _ in range(states)]
    return Table(moves=moves, decisions=draw(decisions(states)), start=draw(state))


@st.composite
def holding_counters(draw):
    states = 1 << draw(st.integers(2, 8))
    step = st.one_of(st.integers(1, states // 2), st.floats(1, 2))
    keys = {"votes": draw(votes), "hysteresis": draw(hysteresis), "decisions": draw(decisions(2))}
    return Steps(states=states, up=draw(step), down=draw(step), hold=True, **keys)


@st.composite
def front_ends(draw, widest=9):
    """The keys that all machines with a timer share."""
    word = draw(st.integers(1, widest))
    period = draw(st.sampled_from([None, 1, 2, 3, 7]))
    form, mirrored = draw(st.sampled_from(["flags", "count"])), draw(st.booleans())
    return {
        "word": word,
        "input": form,
        "count_bits": draw(st.none() | st.integers(1, 3))
        if form == "count" and not mirrored
        else None,
        "cap": draw(st.one_of(st.none(), st.integers(1, min(word, 4)))),
        "stages": draw(st.sampled_from([0, 0, 1, 2])),
        "mirrored": mirrored,
        "period": period,
        "timer": draw(st.sampled_from(["own", "port"] if period else ["own"])),
        "divider": draw(st.sampled_from([1, 1, 2, 3])),
    }


@st.composite
def buckets(draw, front_ends=front_ends()):  # noqa: B008
    keys = draw(front_ends)
    return Bucket(
        sizes=(draw(small), draw(small)),
        decisions=draw(decisions(2)),
        up=draw(small),
        upper_up=draw(st.none() | small),
        upper_down=draw(st.none() | small),
        down=draw(st.integers(1, 20)),
        jump=draw(st.booleans()),
        once=keys["cap"] == 1 and draw(st.booleans()),
        latch=draw(st.sampled_from([False, False, False, True])),
        **keys,
    )


@st.composite
def timed_windows(draw, front_ends=front_ends()):  # noqa: B008
    keys = draw(banded(9))[1]
    if len(keys["thresholds"]) == 1:
        keys["release"] = draw(st.none() | st.integers(1, keys["thresholds"][0]))
    return TimedWindow(**keys, **draw(front_ends))


@st.composite
def streaks(draw, front_ends=front_ends()):  # noqa: B008
    length, latch = st.one_of(small, st.integers(1, 40)), st.sampled_from([False, False, True])
    return Streak(rise=draw(length), fall=draw(length), latch=draw(latch), **draw(front_ends))


@st.composite
def synchronized(draw):
    """Any decider of one-bit samples, behind a synchronizer."""
    bits = front_ends(widest=1)
    kinds = st.one_of(deciders, buckets(bits), timed_windows(bits), streaks(bits))
    return draw(kinds.filter(lambda core: core.alphabet == 2)).changed(synchronize=True)


@st.composite
def programmables(draw):
    """Of a few buckets that differ in some of their numbers."""
    first = draw(buckets())
    numbers = {"sizes": st.tuples(small, small), "up": small, "down": small, "upper_up": small}
    numbers["upper_down"] = small
    varied = {key: numbers[key] for key in draw(st.sets(st.sampled_from(list(numbers))))}
    others = st.lists(st.fixed_dictionaries({"divider": small, **varied}), min_size=1, max_size=3)
    return Programmable.of([first, *(first.changed(**keys) for keys in draw(others))])


timed_deciders = st.one_of(buckets(), timed_windows(), streaks())
chances = st.sampled_from([1, 0.75, 0.5])
small = st.integers(1, 7)

DECIDERS = {
    "counter": st.builds(Counter, states=st.integers(2, 40), mirrored=st.booleans()),
    "block": st.builds(
        Block, superstates=st.integers(2, 7), up=small, down=small, mirrored=st.booleans()
    ),
    "star on blocks": st.builds(lambda b, m: Star(block=b[0], depth=m, **b[1]), banded(9), small),
    "star on sets": stars_with_sets(),
    "steps": counters_with_steps(),
    "holding": holding_counters(),
    "ladder": ladders(),
    "table": tables(),
    "streak": st.builds(Streak, rise=small, fall=st.integers(1, 40), mirrored=st.booleans()),
    "window": st.builds(
        lambda b, mirrored: Window(length=b[0], mirrored=mirrored, **b[1]),
        banded(12),
        st.booleans(),
    ),
    "randomized": counters_with_steps(
        Randomized,
        leave_bottom=chances,
        leave_top=chances,
        up_chance=chances,
        down_chance=chances,
        random_bits=st.just(2),
        seed=st.integers(1, 99),
    ),
}
deciders = st.one_of(*DECIDERS.values())
