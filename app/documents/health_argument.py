"""The part of a small health test's datasheet that argues its case to a reviewer."""

from dataclasses import asdict

from fewbits.spec.core import Core
from fewbits.spec.health import WEAK_SAMPLES, SmallHealth
from fewbits.spec.monitored import MonitoredHealth

_ARGUMENT = """\
## The argument for section 4.5

Write P = 2^-H for the highest chance that the claim allows, and P* = 2^(-H/2). The test sees only
whether a sample matches its candidate. Its state is the count and, if it has a patience, the misses
in a row. Each step below holds from every state without an alarm, unless it says "from reset".

**False alarms.** Turning a miss into a match leaves the count no lower and the misses in a row no
more, at that sample and at each later one. (At a count of 0 the misses do not matter, so take them
for the most.) So the alarm comes no later. A source that keeps its claim matches with a chance of
at most P, whatever the past. Draw a uniform number for each sample: where it is below the source's
chance of a match, it is below P too. So no such source raises the alarm sooner than independent
matches of chance P. Those start afresh with each candidate, so the mean time from reset is a
candidate's mean life over its chance of ending in the alarm.

**Criterion (a).** A stuck value that is not the candidate misses until it becomes one, and then
matches until the alarm. Nothing is left to chance.

**Criterion (b)** speaks of the chance of observing a value, and does not assume independence.
For bits, working back from the last sample gives the highest share of a value that any sequence can
have without an alarm. It must be below P*. For wider samples, (b) is shown only for the sources of
the next paragraph, which include all independent ones. It is not shown for correlated samples or a
fixed pattern with that share, nor where a second value breaks the claim with a chance that swings.

**The chance of detection.** Let one value have a chance of at least P* at each sample, whatever the
past. A wrong candidate delays the alarm most if it is common enough to stay, and too rare to raise
it. So let an opponent give each new one a range of chances, and then choose within it at each
sample. One range is 0 to P, and narrow ones cover the rest, so any fixed chances of the other
values are included. Working back from the last sample gives the opponent's best chance of no alarm,
where the criterion allows a half.

This recomputes the figures with numpy alone. `fewbits prove` computes them from the gates of
the exported Verilog. The criteria are those of the standard of January 2018.

```python
import numpy as np

H, width, up, down, top, patience = {entropy}, {width}, {up}, {down}, {top}, {patience}
P, weak = 2**-H, 2 ** (-H / 2)
states = [(count, misses) for misses in range(patience or 1) for count in range(top)]
n = len(states)  # as a next state, n is the alarm after a match, and a new candidate after a miss
index = {{state: number for number, state in enumerate(states)}}
hit = np.array([index.get((c + up, 0), n) for c, m in states])
miss = np.array([index.get((c - down, m + 1 if patience else 0), n) for c, m in states])

moves = P * np.eye(n + 1)[hit, :n] + (1 - P) * np.eye(n + 1)[miss, :n]
life, alarm = np.linalg.solve(np.eye(n) - moves, np.c_[np.ones(n), P * (hit == n)])[0]
print("mean samples to a false alarm, at least:", life / alarm)


def steps(move, state):
    count = 0
    while state < n:
        state, count = move[state], count + 1
    return count


print("(a) longest run:", max(steps(miss, state) for state in range(n)) + steps(hit, 0))

edges = [0, *np.geomspace(P, 1 - weak, {ranges})] if P < 1 - weak else [0, 1 - weak]
# Row 0 is for the weakened value as the candidate. Each other row is a range of a wrong one.
ends = np.array([[weak, *edges[:-1]], [1, *edges[1:]]])[:, :, None]
silent = np.ones((len(edges), n))
for _ in range({samples}):
    right, wrong = silent[0, 0], silent[1:, 0].max()
    replaced = weak * right + (1 - ends - weak) * (right if width == 1 else max(right, wrong))
    replaced[:, 0] = (1 - ends[:, 0]) * wrong
    padded = np.c_[silent, np.zeros(len(edges))]
    silent = (ends * padded[:, hit] + (1 - ends) * padded[:, miss] + replaced * (miss == n)).max(0)
print("(b) chance of detection, at least:", 1 - silent.max())

if width == 1:  # Row c has the most ones that can pass from each state, with the candidate c.
    ones, most = np.array([[0], [1]]), np.zeros((2, n))
    for _ in range({samples}):
        by_match = ones + np.c_[most, [-np.inf] * 2][:, hit]
        most = np.maximum(by_match, 1 - ones + np.c_[most, most[::-1, 0]][:, miss])
    print("(b) highest share that passes:", most.max() / {samples})
```

"""


def argument(core: Core) -> str:
    """Return the section for a small health test, or nothing for any other kind of core.

    A test with a monitor beside it gets the test's own section. The approved tests need none, since
    section 4.5 of NIST SP 800-90B is on tests that stand in for them.
    """
    if isinstance(core, MonitoredHealth):
        return argument(core.test)
    if not isinstance(core, SmallHealth):
        return ""
    from fewbits.exact.health.smallest import RANGES  # numba is slow to load

    return _ARGUMENT.format(**asdict(core), ranges=RANGES, samples=WEAK_SAMPLES)
