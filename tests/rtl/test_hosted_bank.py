"""The bank with its host port against its model, on every pin and every clock."""

from typing import get_args

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from fewbits import Bank, Counter, HostedBank, InputError, load
from fewbits.golden.model import model
from fewbits.hdl.benches.bench import Bench
from fewbits.hdl.benches.pins import PinBench
from fewbits.hdl.benches.verilog import verilog_bench
from fewbits.hdl.benches.vhdl import vhdl_bench
from fewbits.hdl.export import printer
from fewbits.hdl.style import RESETS, Style
from fewbits.hdl.vhdl import Vhdl
from fewbits.rtl.hosted_bank import state_fields
from fewbits.sim.device import as_integers, pack
from fewbits.sim.host_traffic import Traffic
from fewbits.sim.stimulus import random_inputs
from simulators import ghdl, icarus, lint, needs, passed, rewrite
from strategies import deciders, timed_deciders
from support import coin

BUSES = get_args(HostedBank.__annotations__["bus"])

QUICK = Counter(states=4)


def random_traffic(core, style=Style(), seed=0, count=1024):
    inputs = as_integers(pack(random_inputs(core, count), core.inputs))
    traffic = Traffic(core, registered=style.registered, seed=seed)
    traffic.round(inputs[-100:])
    traffic.round(inputs)
    return traffic


def written(folder, traffic, style=Style()):
    verilog = printer(traffic.core, "dut", style)
    replay = PinBench(Bench(traffic.core, verilog, [], 0, {}), traffic.clocks)
    (folder / "dut.v").write_text(verilog.text())
    (folder / "dut.vhd").write_text(Vhdl(verilog.module, style).text())
    (folder / "dut_tb.v").write_text(verilog_bench(replay))
    (folder / "dut_tb.vhd").write_text(vhdl_bench(replay).replace("dut_host_tb", "dut_tb"))
    (folder / replay.vector_file).write_text(replay.vector_text())
    return folder


@needs("iverilog", "ghdl", "verilator")
@pytest.mark.parametrize(("bus", "reset"), list(zip(BUSES, RESETS[1:], strict=True)))
def test_each_bus_matches_under_reads_clears_stalls_and_overflows(tmp_path, bus, reset):
    core, style = HostedBank(channels=5, decider=QUICK, bus=bus, events=4), Style(reset)
    traffic = random_traffic(core, style, count=2048)
    assert all(traffic.counts[key] > 1 for key in ("reads", "clears", "delays", "overflows"))
    written(tmp_path, traffic, style)
    assert passed(icarus(tmp_path))
    assert passed(ghdl(tmp_path))
    assert passed(ghdl(tmp_path, "08"))
    assert lint(tmp_path) is None


@needs("iverilog")
def test_wishbone_acknowledges_no_cycle_that_was_aborted(tmp_path):
    traffic = random_traffic(HostedBank(channels=5, decider=QUICK, bus="wishbone"))
    for _, pins, outputs in traffic.clocks:
        if outputs and not (pins["wb_cyc_i"] and pins["wb_stb_i"]):
            assert outputs["wb_ack_o"].value == 0
    assert passed(icarus(written(tmp_path, traffic)))
    rewrite(tmp_path / "dut.v", "wb_ack_o = selected && ", "wb_ack_o = ")
    assert "wrong output" in icarus(tmp_path)[1]


@needs("iverilog")
@settings(max_examples=15)
@given(
    deciders | timed_deciders,
    st.fixed_dictionaries(
        {
            "channels": st.integers(2, 9) | st.just(300),
            "bus": st.sampled_from(BUSES),
            "events": st.sampled_from([4, 8, 256]),
            "patience": st.none() | st.integers(1, 20),
        }
    ),
    st.builds(Style, st.sampled_from(RESETS), st.booleans()),
    st.integers(0, 1000),
)
def test_any_hosted_bank_matches_its_model(tmp_path_factory, decider, keys, style, seed):
    assume(not decider.latch and "tick" not in decider.inputs)
    core = HostedBank(decider=decider, **keys)
    assert sum(field.bits for field in state_fields(core).values()) == decider.register_bits
    folder = written(tmp_path_factory.mktemp("any"), random_traffic(core, style, seed), style)
    assert passed(icarus(folder))


@needs("iverilog")
def test_channels_in_rotation_never_wait_for_a_command(tmp_path):
    samples = coin(0.5, 3000).tolist()
    rotation = [index % 7 << 1 | sample for index, sample in enumerate(samples)]
    delays = {}
    for patience in (6, None):
        traffic = Traffic(HostedBank(channels=7, decider=QUICK, patience=patience))
        traffic.round(rotation)
        delays[patience] = traffic.counts["delays"]
    assert delays[None] == 0 < delays[6]
    assert traffic.counts["reads"] > 50 < 2 * traffic.counts["clears"]
    assert passed(icarus(written(tmp_path, traffic)))


@needs("iverilog")
@pytest.mark.parametrize(
    ("sound", "bug"),
    [
        (r"queue_overflowed <= \(changed", "queue_overflowed <= (1'b0"),
        (r"wire clears = ", "wire clears = !sampling_ago[2] && "),
        (r"found_state <= table_held", "found_state <= table_entry"),
        (r"changed <= moving && ", "changed <= "),
    ],
)
def test_the_bench_finds_a_planted_bug(tmp_path, sound, bug):
    written(tmp_path, random_traffic(HostedBank(channels=5, decider=QUICK, events=4), count=2048))
    rewrite(tmp_path / "dut.v", sound, bug)
    status, said = icarus(tmp_path)
    assert (status, "FAIL: wrong output" in said) == (1, True)


def test_without_commands_it_decides_as_a_bank_does():
    core = HostedBank(channels=5, decider=load("randomized"))
    inputs = random_inputs(core, 512)
    traffic = Traffic(core)
    traffic.round([], lead=as_integers(pack(inputs, core.inputs)))
    decisions = [
        outputs["out_decision"].value
        for repeats, _, outputs in traffic.clocks[1:]
        for _ in range(repeats * outputs["out_valid"].value)
    ]
    expected = model(Bank(channels=5, decider=core.decider)).feed(inputs)["decision"]
    assert decisions == expected[:-5].tolist()
    assert 0 < sum(decisions) < len(decisions)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("bus=apb", "plain, wishbone, axi4-lite"),
        ("events=100", "power of two"),
        ("events=2", "from 4"),
        ("patience=0", "from 1"),
        ("decider.latch=true", "latch"),
    ],
)
def test_bad_keys_name_their_fault(keys, cause):
    with pytest.raises(InputError, match=cause):
        load(f"hosted_bank:{keys}")
