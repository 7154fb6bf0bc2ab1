"""Odd modules and bad input. Whole audits are in tests/app/test_audit.py."""

import codecs
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewbits import InputError
from fewbits.verify.extract import search
from fewbits.verify.extract.circuit import UNKNOWN, all_codes, numbers, trits
from fewbits.verify.extract.elaboration import elaborate
from fewbits.verify.extract.lowering import lower
from fewbits.verify.extract.machine import extract
from fewbits.verify.extract.roles import Roles, connect
from fewbits.verify.extract.sources import Sources
from fewbits.verify.extract.wired import Wired

PORTS = "input clk, rst, sample, output decision"
FOLLOWER = "reg q; always @(posedge clk) q <= rst ? 0 : sample; assign decision = q;"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(*files, folders=(), top=None, param=None, **roles):
    netlist = elaborate(Sources(list(map(Path, files)), list(map(Path, folders))), top, param)
    found = extract(Wired(netlist, connect(netlist, Roles(**roles), 2)))
    assert found.machine.states
    return found


def module(body, ports=PORTS, **options):
    """`body` begins on line 2 of mine.v."""
    Path("mine.v").write_text(f"module mine({ports});\n{body}\nendmodule\n")
    return read("mine.v", **options)


def outputs(found, samples):
    machine, state, seen = found.machine, found.machine.start, ""
    for sample in samples:
        state = machine.moves[state, int(sample), 0]
        seen += str(machine.decisions[state])
    return seen


@pytest.fixture(scope="module")
def arithmetic():
    text = """module it(input [5:0] a, b, output [5:0] y);
        assign y = a < b ? a * b - (a >> b[1:0]) : a ~^ {b[0], b[5:1]}; endmodule"""
    netlist = elaborate(Sources.of_text(text))
    a, b, y = (list(netlist.ports[name].bits.values()) for name in "aby")
    circuit = lower(netlist, clock=None, inputs=a + b, outputs=y)
    return lambda inputs: circuit.step(circuit.initial, inputs)[1]


def test_gates_compute_what_the_verilog_says(arithmetic):
    b, a = np.divmod(np.arange(4096), 64)
    expected = np.where(a < b, a * b - (a >> b % 4), ~(a ^ (b >> 1 | b << 5))) % 64
    assert (numbers(arithmetic(all_codes(12))) == expected).all()


@given(st.integers(0, 4095), st.lists(st.integers(0, 11), max_size=3, unique=True))
def test_a_known_result_holds_for_every_value_of_the_unknowns(arithmetic, value, unknown):
    vague = trits(value, 12)
    vague[unknown] = UNKNOWN
    exact = np.tile(vague, (1 << len(unknown), 1))
    exact[:, unknown] = all_codes(len(unknown))
    assert not (arithmetic(exact) & ~arithmetic(vague)).any()


def test_an_output_that_depends_on_the_sample_is_read_before_the_edge():
    found = module("reg q = 0; always @(posedge clk) q <= sample; assign decision = q & sample;")
    assert found.mealy
    assert outputs(found, "1101110") == "0100110"


def test_an_output_that_only_seems_to_depend_on_the_sample_gains_no_delay():
    found = module(FOLLOWER.replace("= q;", "= q ^ sample ^ sample;"))
    assert (found.mealy, outputs(found, "1101")) == (False, "1101")


def test_memories_and_their_contents():
    Path("next state.hex").write_text("0 1 0 2 0 3 3 3")
    found = module("""
        parameter FILE = "next state.hex";
        reg [1:0] rom [0:7]; initial $readmemh(FILE, rom);
        reg [1:0] state; reg seen [0:1];
        always @(posedge clk) begin state <= rst ? 0 : rom[{state, sample}]; seen[0] <= &state; end
        assign decision = seen[0];""")
    assert outputs(found, "110111000") == "000000111"


def test_an_asynchronous_clear_from_the_state_acts_at_once():
    found = module("""
        reg low = 1; reg [1:0] ones = 0;
        always @(posedge clk) low <= !sample;
        always @(posedge clk or posedge low) if (low) ones <= 0; else ones <= {ones, 1'b1};
        assign decision = ones[1];""")
    assert outputs(found, "111101") == "001100"


def test_an_x_that_nothing_reaches_or_reads_is_harmless():
    found = module("""
        reg [1:0] state; reg [39:0] captured;
        always @(posedge clk) begin
          case (state)
            0, 1, 2: state <= sample ? state + (state < 2) : 0;
            default: state <= 'bx;
          endcase
          captured <= sample ? 40'd7 : 40'bx;
          if (rst) state <= 0;
        end
        assign decision = state == 2 && captured == 7;""")
    assert (found.running.unset, outputs(found, "101110")) == ([], "000110")


def test_what_a_held_input_switches_off_is_left_out():
    body = """reg [31:0] ticks = 0; reg latched, q = 0;
        always @(posedge clk) begin ticks <= ticks + 1; q <= sample; end
        always @* if (sample) latched = q;
        assign decision = mode[1] ? ticks[31] ^ latched : q;"""
    found = module(body, f"{PORTS}, input [2:0] mode", set={"mode": "3'b101"})
    assert (len(found.running.wired.circuit.registers), found.machine.states) == (1, 2)


def test_old_verilog_may_use_newer_keywords_as_names():
    assert outputs(module(FOLLOWER.replace("q", "bit")), "101") == "101"


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("latin-1"),
        lambda text: text.encode("utf-16"),
    ],
)
def test_any_file_name_and_encoding(encode):
    folder = Path("-my rtl; # 'ü' $HOME")
    (folder / "inc").mkdir(parents=True)
    (folder / "body.vh").write_bytes(encode('// déjà vu\n`include "deep er.vh"\n'))
    (folder / "inc" / "deep er.vh").write_text(FOLLOWER)
    text = f'// 5 µs\nmodule it({PORTS});\n`include "body.vh"\n// `include "gone.vh"\nendmodule\n'
    (folder / 'a "b"; c.v').write_bytes(encode(text))
    assert outputs(read(folder / 'a "b"; c.v', folders=[folder / "inc"]), "101") == "101"


def test_an_error_in_an_included_file_names_that_file():
    Path("part.vh").write_text("\n\nwire w = ;")
    with pytest.raises(InputError, match=r"^part\.vh:3: expected expression"):
        module('`include "part.vh"')


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("wire w\nassign decision = w;", "mine.v:2: expected ';'"),
        ("\nmissing part(.y(decision));", "mine.v:3: unknown module 'missing'"),
        ('reg m [0:1]; initial $readmemb("gone.txt", m);', "mine.v:2: .*gone.txt"),
        ('`include "gone.vh"', "mine.v:2: .*gone.vh"),
        ("reg l;\nalways @* if (rst) l = sample; assign decision = l;", "mine.v:3: l is a latch"),
        ("assign decision = sample; assign decision = rst;", "mine.v:1: decision has more than"),
        ("wire w = ~(w & sample); assign decision = w;", "mine.v:2: w is in a combinational loop"),
        ("wire w; assign decision = w & sample;", "can be x: nothing drives w"),
        ("assign decision = sample & clk;", "the clock clk is also used as data"),
        (FOLLOWER.replace(": sample", ": sample ? 1'bx : 0"), "can be x: an x .* reaches q"),
        (
            "wire [2:0] v = {3{rst}}; wire [1:0] w = v[2 * sample +: 2]; assign decision = w[1];",
            "can be x: an x or an index out of range",
        ),
        (
            "reg [31:0] n; always @(posedge clk) n <= n + sample; assign decision = n[31];",
            "can be x: there is no reset or initial value for n",
        ),
        (
            "reg half = 0; always @(posedge clk) half <= !half;\n"
            + FOLLOWER.replace("clk", "half"),
            "mine.v:3: q is clocked by half",
        ),
        (
            "reg p = 0; always @(negedge clk) p <= sample;\n" + FOLLOWER.replace("sample", "p"),
            "opposite edges",
        ),
        (
            "reg p = 0, q = 0; wire c = p ^ sample; always @(posedge clk) p <= sample;\n"
            "always @(posedge clk, posedge c) if (c) q <= 0; else q <= 1; assign decision = q;",
            "mine.v:3: q has an asynchronous reset made of both",
        ),
    ],
)
def test_a_fault_names_its_line_or_its_net(body, message):
    with pytest.raises(InputError, match=message):
        module(body)


@pytest.fixture(scope="module")
def many_ports():
    text = """module it(input clk, aux_clk, rst, sample, input [0:1] mode, output decision, other);
        reg p, q; always @(posedge clk) q <= sample; always @(posedge aux_clk) p <= q;
        assign {decision, other} = {q & mode[0], p}; endmodule"""
    return elaborate(Sources.of_text(text))


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"decision": "other"}, "p is clocked by aux_clk"),
        ({"set": {"aux_clk": 0}}, "nothing says what drives mode"),
        ({"set": {"aux_clk": 0, "mode": 4}}, "4 does not fit mode"),
        ({"set": {"aux_clk": 0, "mode": "two"}}, "mode cannot be 'two'"),
        ({"set": {"aux_clk": 0, "mode": 0, "sample": 0}}, "sample is given two roles"),
        ({"set": {"aux_clk": 0, "mode": 0}, "decision": "other"}, "p is clocked by aux_clk"),
        ({"set": {"aux_clk": 0, "sample": 0}, "sample": "mode"}, "mode is 2 wide .* --values"),
        ({"set": {"aux_clk": 0, "mode": 0}, "values": [1, 1]}, "2 different values"),
        ({"reset": "!rst_n"}, "no input rst_n; give --reset one of clk, aux_clk, rst"),
        ({"decision": "result"}, "no output result"),
        ({"valid": "mode"}, "too many for --valid"),
        ({"valid": "mode[2]"}, "mode has no bit 2"),
    ],
)
def test_a_mistake_in_the_roles_names_the_port(many_ports, roles, message):
    with pytest.raises(InputError, match=message):
        extract(Wired(many_ports, connect(many_ports, Roles(**roles), 2)))


def test_a_second_clock_that_cannot_matter_may_be_stopped(many_ports):
    roles = Roles(set={"aux_clk": 0, "mode[1]": 0}, valid="mode[0]")
    assert outputs(extract(Wired(many_ports, connect(many_ports, roles, 2))), "101") == "101"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top": "mine; stat"}, "cannot name a module"),
        ({"top": "theirs"}, "'theirs' is not a valid top-level module"),
        ({"param": {"N": "1 -G M=2"}}, "parameter N cannot be"),
        ({"param": {"N; stat": 1}}, "cannot name a parameter"),
        ({"param": {"M": 1}}, "--param: parameter 'M' does not exist"),
        ({"param": {"FIXED": 1}}, "--param: .*localparam"),
        ({"folders": ["nowhere"]}, "nowhere is not a folder"),
    ],
)
def test_a_mistake_in_the_options_is_named(options, message):
    with pytest.raises(InputError, match=message):
        module(f"parameter N = 1; localparam FIXED = 2; {FOLLOWER}", **options)


def test_two_modules_at_the_top_need_a_choice():
    Path("two.v").write_text("".join(f"module {x}({PORTS}); {FOLLOWER} endmodule\n" for x in "ab"))
    with pytest.raises(InputError, match="--top; found a, b"):
        read("two.v")
    assert read("two.v", top="b").machine.states == 2


def test_the_limit_on_states_is_exact(monkeypatch):
    body = "reg [7:0] n = 0; always @(posedge clk) n <= n + sample; assign decision = n[7];"
    monkeypatch.setattr(search, "MAX_MOVES", 2 * 256)
    assert module(body).machine.states == 256
    monkeypatch.setattr(search, "MAX_MOVES", 2 * 255)
    with pytest.raises(InputError, match="more than 255 reachable states"):
        module(body)
