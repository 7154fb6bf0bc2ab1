"""Test benches that give a user's module the input of a `FaultReplay`, and fail on its fault.

A replay is a reset and then *runs*, each of which holds the inputs at some values for some clocks.
After the last, the fault shows as a decision that is not the `wanted` one. If the replay
`counts_changes`, a second change of the decision from the last run with a comment on is a fault
too.

A *strobe* is a line that is inverted on one clock, its `place`, in every `period` after reset. A
line is one bit of a port, with its `place` from the lowest bit and its `number` in the source.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from fewbits.hdl.benches.replay import FaultReplay, PortBit
from fewbits.hdl.verilog import bit_range
from fewbits.spec.numbers import as_source_text

_GONE = "The fault does not show."
_VHDL_WAITS = ("wait for 3 ns;", "wait for 4 ns;", "wait for 2 ns;")


def replay_verilog(replay: FaultReplay, name: str) -> str:
    """Return a Verilog module `name` that ends with $fatal while the fault is there.

    Its task `tb_clocks` makes a number of clocks, with their strobes. On each it notes in `tb_seen`
    whether the decision is the wanted one, and counts the changes of that. The initial block sets
    the inputs of each run and calls the task. A clock's three delays add up to 10 ns.
    """
    ports = {port: _identifier(port) for port in replay.inputs}
    settings = ", ".join(
        f".{key}({as_source_text(value)})" for key, value in replay.parameters.items()
    )
    wiring = ", ".join(f".{port}({port})" for port in ports.values())

    def flip(line: PortBit) -> str:
        bit = ports[line.port] + (f"[{line.place}]" if replay.inputs[line.port] > 1 else "")
        return f"{bit} = !{bit};"

    def assignment(port: str, value: int) -> str:
        return f"{ports[port]} = {replay.inputs[port]}'h{value:x};"

    strobes = [
        f"if (tb_now >= 0 && tb_now % 64'd{period} == 64'd{place}) {flip(line)}"
        for line, period, place in replay.strobes
    ]
    is_wanted = f"(tb_module.{replay.decision} === {replay.wanted})"
    read = [f"tb_changes = tb_changes + (tb_seen !== {is_wanted}); tb_seen = {is_wanted};"]
    shows = "!tb_seen" + " || tb_changes > 1" * replay.counts_changes
    lines = [
        f"// {replay.story}",
        "`timescale 1ns/1ps",
        f"module {name};",
        *(f"  reg {bit_range(n)}{ports[port]};" for port, n in replay.inputs.items()),
        f"  reg signed [63:0] tb_now = -{replay.reset.clocks};  // clocks since reset",
        "  reg tb_seen = 0;",
        "  integer tb_changes = 0;",
        "",
        f"  {_identifier(replay.top)} {settings and f'#({settings}) '}tb_module({wiring});",
        "",
        "  task tb_clocks(input signed [63:0] count);",
        "    reg signed [63:0] left;",
        "    for (left = count; left > 0; left = left - 1) begin",
        _one_clock(replay, flip, strobes, read, ("#4;", "#4;", "#2;"), margin=6),
        "      tb_now = tb_now + 1;",
        "    end",
        "  endtask",
        "",
        "  initial begin",
        *_runs(replay, assignment, "tb_changes = 0;", "64'd{}", "//"),
        f'    if ({shows}) $fatal(1, "{_shows(replay)}");',
        f'    $display("{_GONE}");',
        "    $finish;",
        "  end",
        "endmodule",
    ]
    return "\n".join(lines) + "\n"


def _identifier(name: str) -> str:
    """Return `name`, as an escaped identifier if it is not a plain one."""
    return name if re.fullmatch(r"[A-Za-z_][\w$]*", name, re.ASCII) else f"\\{name} "


class VhdlPorts(NamedTuple):
    """What a bench must know of an entity. `generics` are declarations, by their names.

    `literal` formats a value for a port or for a field of one, and `is_scalar` says that it is no
    array. `test` is a condition for the wanted decision, unless that is an inner signal.
    """

    context: str
    generics: Mapping[str, str]
    subtypes: Mapping[str, str]
    literal: Callable[[str, int], str]
    is_scalar: Callable[[str], bool]
    test: str | None


def replay_vhdl(replay: FaultReplay, name: str, ports: VhdlPorts) -> str:
    """Return a VHDL entity `name` that fails while the fault is there.

    Clocks are counted in reals, since an integer may have only 32 bits.

    The procedure `tb_clocks` makes a number of clocks, with their strobes. On
    each it notes in `tb_seen` whether the decision is the wanted one, and counts the changes of
    that. An inner signal cannot be read, so then the bench only says where to look.
    """

    def flip(line: PortBit) -> str:
        bit = line.port if ports.is_scalar(line.port) else f"{line.port}({line.number})"
        return f"{bit} <= not {bit};"

    def assignment(port: str, value: int) -> str:
        return f"{port} <= {ports.literal(port, value)};"

    maps = "\n".join(
        f"    {keyword} map ({', '.join(f'{each} => {each}' for each in names)})"
        for keyword, names in (("generic", ports.generics), ("port", ports.subtypes))
        if names
    )
    strobes = [
        f"if tb_now >= 0.0 and tb_now mod {period}.0 = {place}.0 then {flip(line)} end if;"
        for line, period, place in replay.strobes
    ]
    read = [
        f"if tb_seen /= ({ports.test}) then tb_changes := tb_changes + 1; end if;",
        f"tb_seen := {ports.test};",
    ] * bool(ports.test)
    is_sound = "tb_seen" + " and tb_changes < 2" * replay.counts_changes
    verdict = [
        f'    assert {is_sound} report "{_shows(replay)}" severity failure;',
        f'    report "{_GONE}";',
    ]
    lines = [
        f"-- {replay.story}",
        "-- Analyze it into the same library as the design.",
        ports.context.strip(),
        'library ieee; use ieee.math_real."mod";',
        "",
        f"entity {name} is",
        *([f"  generic ({'; '.join(ports.generics.values())});"] if ports.generics else []),
        "end;",
        "",
        f"architecture replay of {name} is",
        *(f"  signal {port} : {subtype};" for port, subtype in ports.subtypes.items()),
        "begin",
        f"  tb_module : entity work.{replay.top}",
        maps + ";",
        "",
        "  process",
        f"    variable tb_now : real := -{replay.reset.clocks}.0;  -- clocks since reset",
        "    variable tb_changes : natural := 0;",
        "    variable tb_seen : boolean;",
        "",
        "    procedure tb_clocks(count : real) is",
        "      variable left : real := count;",
        "    begin",
        "      while left > 0.0 loop",
        "        wait for 1 ns;",
        _one_clock(replay, flip, strobes, read, _VHDL_WAITS, margin=8),
        "        tb_now := tb_now + 1.0;",
        "        left := left - 1.0;",
        "      end loop;",
        "    end;",
        "  begin",
        *_runs(replay, assignment, "tb_changes := 0;", "{}.0", "--"),
        *(verdict if ports.test else [f'    report "Look at {replay.decision} here.";']),
        "    wait;",
        "  end process;",
        "end;",
    ]
    return "\n".join(lines) + "\n"


def _one_clock(
    replay: FaultReplay,
    flip: Callable[[PortBit], str],
    strobes: list[str],
    read: list[str],
    waits: tuple[str, str, str],
    margin: int,
) -> str:
    """Return the statements of one clock: a pulse within the strobes, and a read of the output.

    `flip` inverts a line, so the clock and the `strobes` each appear twice: to begin and to end
    their pulse. The `waits` come before, within and after the clock's pulse.

    The statements `read` come before the edge if the replay `reads_early`, and else after the
    pulse. A module without a clock gets the waits but no edges. `margin` is the indentation.
    """
    setup, high, hold = waits
    edge = [flip(replay.clock)] if replay.clock else []
    pulse = [*edge, high, *edge, hold]
    middle = read + pulse if replay.reads_early else pulse + read
    return "\n".join(" " * margin + each for each in (*strobes, setup, *middle, *strobes))


def _runs(
    replay: FaultReplay,
    assignment: Callable[[str, int], str],
    zero_changes: str,
    count: str,
    marker: str,
) -> Iterator[str]:
    """Yield a line for each run, which sets the inputs that change and makes the run's clocks.

    The arguments are the language's own: `assignment` prints the setting of a port, `zero_changes`
    restarts the count of the decision's changes, `count` formats a number of clocks, and `marker`
    begins a comment.
    """
    before: Mapping[str, int] = {}
    for values, clocks, comment in (replay.reset, *replay.runs):
        if clocks:
            words = [assignment(*item) for item in values.items() if item not in before.items()]
            words += [zero_changes] * bool(comment) + [f"tb_clocks({count.format(clocks)});"]
            yield f"    {' '.join(words)}" + (comment and f"  {marker} {comment}")
            before = values


def _shows(replay: FaultReplay) -> str:
    twice = ", or changed more than once" * replay.counts_changes
    return f"The fault shows: the output is not {replay.wanted}{twice}."
