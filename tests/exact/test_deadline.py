"""The bound on a deadline against the deadline itself."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewbits import Steps, analyze, design_core
from fewbits.exact import deadline as module


def exact_and_bound(core, p, confidence):
    def longest():
        return max(each.deadline(confidence) for each in analyze(core, p).log.chains)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "QUICK_STEP_WORK", 0)
        bound = longest()
    return longest(), bound


@given(
    st.integers(60, 400), st.floats(1, 2), st.integers(0, 9), st.sampled_from([0.9, 0.99, 0.999])
)
def test_the_bound_is_above_the_deadline_and_within_twice_it(states, up, hysteresis, confidence):
    core = Steps(states=states, up=up, hysteresis=hysteresis)
    exact, bound = exact_and_bound(core, [0.7, 0.15], confidence)
    assert (exact.exact, bound.exact) == (True, False)
    assert exact.samples <= bound.samples <= 2 * exact.samples


@pytest.mark.parametrize(("core", "p"), [("block", [0.95, 0.6]), ("star", [0.75, 0.4, 0.2])])
def test_it_holds_for_periodic_machines(core, p):
    exact, bound = exact_and_bound(core, p, 0.9)
    assert exact.samples <= bound.samples


def test_an_error_above_what_is_allowed_has_no_deadline():
    assert analyze("counter", [0.75, 0.4]).within(0.99) is None


def test_a_far_deadline_is_met_by_a_large_machine():
    chosen = design_core([0.5, 0.501], error=1e-6, within=1e8, minimize="bits")
    assert (chosen.core.state_bits, chosen.deadline.exact) == (14, False)
