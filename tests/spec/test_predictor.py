import pytest

from fewbits import InputError, Predictor, load
from fewbits.spec.saved import Saved


def test_the_defaults_are_the_documented_ones():
    core = load("predictor")
    assert core == load("predictor:order=8,width=12,rule=blackwell,seed=1")
    assert (core.draw_bits, core.lfsr.length, core.memory_bits) == (12, 49, 6144)
    assert core.state_bits == 6144 + 8 + 1 + 49


@pytest.mark.parametrize(
    ("keys", "inputs", "guess_bits", "state_bits"),
    [
        ("order=0,width=5", {"sample": 1}, 1, 10 + 49),
        ("order=2,random=port,random_bits=7", {"sample": 1, "random": 7}, 1, 96 + 3),
        ("order=3,width=4,alphabet=5", {"sample": 3}, 3, 125 * 5 * 4 + 10 + 49),
        ("order=1,rule=hannan,random=port", {"sample": 1, "random": 7}, 1, 48 + 2),
        ("order=1,rule=counter,width=8,random=port", {"sample": 1, "random": 9}, 1, 16 + 2),
        ("order=4,rule=majority,width=2", {"sample": 1}, 1, 32 + 5),
        ("order=1,rule=majority,width=5,random_bits=4,lfsr_bits=17", {"sample": 1}, 1, 10 + 2 + 17),
    ],
)
def test_ports_and_state(keys, inputs, guess_bits, state_bits):
    core = load(f"predictor:{keys}")
    assert (core.inputs, core.outputs) == (inputs, {"guess": guess_bits})
    assert core.state_bits == state_bits
    assert load(str(core)) == Saved.from_json(Saved(core, None).to_json()).core == core


@pytest.mark.parametrize(
    ("order", "horizon", "width"), [(0, 1, 1), (0, 1024, 6), (0, 4096, 7), (8, "1e6", 7)]
)
def test_a_horizon_picks_twice_the_root_of_the_visits_and_saves_it(order, horizon, width):
    core = load(f"predictor:rule=counter,order={order},horizon={horizon}")
    saved = Saved(core, None).to_json()
    assert f'"width": {width},' in saved
    assert Saved.from_json(saved).core == core


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("order=17", "order must be from 0 to 16"),
        ("order=-1", "order must be from 0 to 16"),
        ("alphabet=8", "with 8 symbols, order must be from 0 to 5"),
        ("alphabet=9,order=1", "alphabet must be from 2 to 8"),
        ("width=1", "width must be from 2 to 24"),
        ("width=25", "width must be from 2 to 24"),
        ("width=2.5", "width cannot be"),
        ("rule=hannan,width=3", "width must be from 4"),
        ("rule=best", "blackwell, hannan, counter, majority"),
        ("seed=0", "seed must be from 1"),
        ("random=yes", "choose from lfsr, port"),
        ("random_bits=0", "random_bits must be from 1 to 32"),
        ("random=port,seed=2", "no use for seed"),
        ("horizon=100", "no use for horizon, which is for counter"),
        ("rule=counter,horizon=0", "horizon must be from 1"),
        ("rule=counter,order=0,horizon=1024,width=12", "needs width=6"),
        ("rule=counter,random_bits=4", "no use for random_bits"),
        ("rule=hannan,alphabet=3", "no use for alphabet"),
        ("rule=majority,seed=5", "no use for seed"),
        ("rule=majority,random=port", "no use for random"),
        ("rule=majority,width=3,random_bits=3", "less than width"),
        ("random=port,lfsr_bits=17", "no use for lfsr_bits"),
        ("lfsr_bits=11", "lfsr_bits must be from 12 to 64"),
        ("lfsr_bits=16", "would cut short the period"),
        ("lfsr_bits=13,seed=8192", "seed must be from 1 to 8,?191"),
        ("flip_flops=true", "up to 1,024 bits, and this one has 6,144"),
    ],
)
def test_bad_and_unused_keys_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        load(f"predictor:{keys}")


def test_every_draw_width_keeps_the_lfsr_at_its_full_period():
    assert {Predictor(random_bits=bits).lfsr.period for bits in range(1, 33)} == {2**49 - 1}
