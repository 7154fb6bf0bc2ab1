"""What a hosted bank adds to a bundle: a C header, a page on its registers, and their benches."""

import logging
from itertools import chain, cycle, islice, repeat
from typing import cast

from fewbits.documents.host_driver import driver
from fewbits.documents.texts import markdown_table
from fewbits.golden.decider import DeciderModel
from fewbits.hdl.benches.bench import Bench
from fewbits.hdl.benches.pins import PinBench
from fewbits.hdl.benches.verilog import verilog_bench
from fewbits.hdl.benches.vhdl import vhdl_bench
from fewbits.rtl.hosted_bank import state_fields
from fewbits.sim.host_traffic import Traffic
from fewbits.sim.vectors import RANDOM_INPUTS, Vectors
from fewbits.spec.host import REGISTERS, HostedBank, RegisterField
from fewbits.spec.saved import Saved

log = logging.getLogger(__name__)

# The inputs of a first round, which a reset ends.
_BEFORE_RESET = 1 << 8
_LONGEST_LEAD = 1 << 19
"""The model takes about ten seconds for so many clocks."""

_BUSES = {
    "plain": (
        "`host_address` counts words. On each edge, `host_read_data` is loaded with that register, "
        "and if `host_write` is high the register takes `host_write_data`. EVENT reads 0 on the "
        "clock after an event is removed."
    ),
    "wishbone": (
        "A Wishbone B4 slave with classic cycles, a port of 32 bits and a granularity of 32 bits, "
        "so it has no `SEL`. `wb_adr_i` counts words. Each cycle is acknowledged on its second "
        "clock, and there is no `ERR`, `RTY` or `STALL`. `wb_ack_o` falls at once with `wb_cyc_i` "
        "or `wb_stb_i`, so an aborted cycle gets none. A write acts on its first clock, even if it "
        "is then aborted."
    ),
    "axi4-lite": (
        "An AXI4-Lite slave of 32 bits, without `AWPROT` and `ARPROT`. Addresses count bytes. A "
        "write without all four strobes changes nothing, and is answered with SLVERR."
    ),
}

_PAGE = """\
# The host port of `{name}`

`{name}_host.h` has all of this for C. The streams and the figures are in `{name}.md`.

## Bus

{bus}
It shares the core's clock and reset, and answers even while the streams are stalled.

## Registers

No read changes anything. Other offsets and bits read as 0, and ignore writes.

{registers}

A channel's state has {core.decider.register_bits} bits, counted on through the words from STATE:

{state}

## Commands

Write COMMAND, wait until BUSY is low, and read STATUS and STATE. A command shares a clock that has
no sample, or one of its own channel; it then acts just before that sample, so the sample is kept.
After {core.longest_wait:,} clocks with neither, it lowers `in_ready` for one clock. \
If a sample is offered
then, DELAYED rises. That never happens while each channel comes at least once in any \
{core.longest_wait:,}
clocks. BUSY is high for at most {core.longest_command:,} clocks,
not counting stalls and the clearing after reset.

## Events

Each change of a channel's decision is queued, in order, whether a sample or a clear made it. The
queue holds {core.events:,}. If it overflows it takes no more, \
and when it has run dry EVENT shows LOST.
To resynchronise:

1. Write LOST back, which opens the queue again.
2. Read every channel.
3. Go on with the events. Whenever none is left or on its way, your copy is right.

## Test bench

`{name}_host_tb.v` checks every output on each of {clocks:,} clocks against the model.
They have {counts[reads]:,} reads, {counts[clears]:,} clears, {counts[delays]:,} delayed samples, \
{counts[events]:,} events and {counts[overflows]:,} overflows. In this folder:

```sh
iverilog -o {name}_host.vvp {name}_host_tb.v {name}.v && vvp {name}_host.vvp
{ghdl}```
"""
_GHDL = "ghdl -a {name}.vhd {name}_host_tb.vhd && ghdl --elab-run {name}_host_tb\n"


def host_files(saved: Saved, bench: Bench, vectors: Vectors, with_vhdl: bool) -> dict[str, str]:
    """Return the text of each file on the host port, by its name.

    `bench` is that of the module's streams. The host port's own bench replays every pin of a random
    test on the same module.
    """
    core, name = cast(HostedBank, saved.core), bench.name
    log.info("Running firmware on the model")
    traffic = _traffic(core, vectors, bench.syntax.style.registered)
    replay = PinBench(bench, traffic.clocks)
    first_decision = DeciderModel(core.decider).decision(channel=0)  # A new model is at reset.
    decisions = saved.requirement.decisions if saved.requirement else ()
    files = {
        f"{name}_host.h": driver(core, name, first_decision, decisions),
        f"{name}_host.md": _page(name, traffic, with_vhdl),
        f"{name}_host_tb.v": verilog_bench(replay),
        replay.vector_file: replay.vector_text(),
    }
    if with_vhdl:
        files[f"{name}_host_tb.vhd"] = vhdl_bench(replay)
    return files


def _traffic(core: HostedBank, vectors: Vectors, registered: bool) -> Traffic:
    """Return a test on the samples of `vectors`, with firmware at work during the last ones.

    A short first round, on the rows in reverse, leaves a state for the second round's reset to
    clear. The second runs the vectors in order, at full rate up to their last inputs. If that lead
    would be too long, only the last rows are run.

    The pins are those of `core`, but the decisions are those of `vectors.core`, which may be a
    stand-in. Each `round` begins with a reset. Both slices of the second read one iterator, and
    `round` uses up `lead` first. That leaves the random inputs with which all vectors end.
    """
    rows, lead = vectors.rows, len(vectors) - RANDOM_INPUTS
    if lead > _LONGEST_LEAD:
        rows, lead = rows[-RANDOM_INPUTS:], 0
    inputs = chain.from_iterable(repeat(row.inputs, row.repeats) for row in rows)
    traffic = Traffic(core, stand_in=vectors.core, registered=registered)
    traffic.round(islice(cycle(row.inputs for row in reversed(rows)), _BEFORE_RESET))
    traffic.round(islice(inputs, RANDOM_INPUTS), lead=islice(inputs, lead))
    return traffic


def _page(name: str, traffic: Traffic, with_vhdl: bool) -> str:
    """Fill in the page on the host port, with tables of the registers and of a channel's state."""
    core = traffic.core
    registers: list[list[object]] = []
    for register in REGISTERS:
        registers.append([f"0x{4 * register.address:02x}", register.name, "", "", register.meaning])
        registers += [["", "", *_row(*field)] for field in register.fields.items()]
    parts = [_row(*field) for field in state_fields(core).items()]
    return _PAGE.format(
        name=name,
        bus=_BUSES[core.bus],
        registers=markdown_table(["Offset", "Register", "Bits", "Field", "Meaning"], registers),
        state=markdown_table(["Bits", "Part", "Meaning"], parts),
        core=core,
        counts=traffic.counts,
        clocks=sum(clock.repeats for clock in traffic.clocks),
        ghdl=_GHDL.format(name=name) if with_vhdl else "",
    )


def _row(name: str, field: RegisterField) -> list[str]:
    top = field.low + field.bits - 1
    return [f"{top}:{field.low}" if field.bits > 1 else str(top), name.upper(), field.meaning]
