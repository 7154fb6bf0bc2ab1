"""Users' VHDL, through GHDL."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fewbits
from fewbits import InputError
from fewbits.verify.extract.circuit import UNKNOWN, numbers, trits
from fewbits.verify.extract.elaboration import elaborate, parameter_defaults
from fewbits.verify.extract.lowering import lower
from fewbits.verify.extract.roles import Pin, Pins, Roles
from fewbits.verify.extract.sources import Sources
from fewbits.verify.extract.vhdl import cells, translation_check
from fewbits.verify.extract.vhdl.translation_check import check_translation
from simulators import needs
from support import ROOT

pytestmark = needs("ghdl")

THREE_EQUAL_FILE = ROOT / "tests" / "verilog" / "three_equal.vhd"
THREE_EQUAL = pytest.approx((0.00333785, 3.71742), rel=2e-6)
IEEE = "library ieee; use ieee.std_logic_1164.all; use ieee.numeric_std.all;"
PORTS = "clk, rst, sample : in std_logic; decision : out std_logic"


@pytest.fixture(autouse=True)
def _quickly_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(translation_check, "CLOCKS", 1000)


def figures(module, **options):
    audit = fewbits.audit(module, [0.1, 0.9], **options)
    return audit.error, audit.reaction


def entity(body, signals="", ports=PORTS, generics="", context=IEEE, file="mine.vhd"):
    """`body` begins on line 3."""
    generic = f"generic ({generics});" if generics else ""
    Path(file).write_text(
        f"{context} entity mine is {generic} port ({ports}); end;\n"
        f"architecture rtl of mine is {signals} begin\n{body}\nend;\n"
    )
    return file


def checked(netlist):
    outputs = [port for port in netlist.ports.values() if port.direction == "output"]
    pins = Pins(
        Roles(),
        clock=Pin("clk", tuple(netlist.wires["clk"])),
        reset=Pin("rst", tuple(netlist.wires.get("rst", ()))),
        decision=Pin("outputs", tuple(bit for port in outputs for bit in port.bits.values())),
        **dict.fromkeys(("valid", "tick_port", "sample", "clear"), Pin()),
        **dict.fromkeys(("random", "symbols", "cut"), ()),
        ties={},
    )
    return check_translation(netlist, pins)


def value_of(netlist, name):
    circuit = lower(netlist, clock=None, inputs=[], outputs=netlist.wires[name])
    return numbers(circuit.step(circuit.initial, trits(0, 0))[1])[0]


def test_three_equal_samples():
    assert figures(THREE_EQUAL_FILE, top="Three_Equal", sample="SAMPLE") == THREE_EQUAL


@pytest.mark.parametrize("reset", ["sync", "sync-low", "async", "async-low"])
def test_our_own_vhdl_gives_what_analyze_gives(reset):
    core, p = "steps:states=50,up=2.3,hysteresis=3", [0.45, 0.2]
    fewbits.vhdl(core, output="core.vhd", reset=reset)
    audit = fewbits.audit("core.vhd", p, reset="!rst_n" if "low" in reset else "rst")
    analysis = fewbits.analyze(core, p)
    assert audit.errors == pytest.approx(analysis.errors, rel=1e-9, abs=0)
    assert audit.notes == analysis.notes


def test_files_in_any_order_with_libraries_records_and_vhdl_93():
    Path("top.vhd").write_text(
        """-- Détecteur → v2
        library ieee, Parts; use ieee.std_logic_1164.all; use parts.kinds.all;
        entity Top is port (Clk : in std_logic; Lane : in lane_t; Status : out status_t); end;
        architecture a of top is
          component filter port (clk, d : in std_logic; q : out std_logic); end component;
          for all : filter use entity parts.filter;
        begin
          Inner : filter port map (clk, lane.bad, status.flags(5));
          status.flags(4) <= '0';
          status.mode <= lane.mode;
        end;""",
        "utf-8",
    )
    Path("filter.vhdl").write_text("""
        library ieee; use ieee.std_logic_1164.all;
        use ieee.std_logic_arith.all; use ieee.std_logic_unsigned.all;
        entity filter is port (clk, d : in std_logic; q : out std_logic); end;
        architecture a of filter is
          signal default : std_logic_vector(1 downto 0) := "00";
          signal level, Unread : std_logic := '0';
        begin
          q <= level;
          process begin
            wait until clk = '1';
            unread <= level;
            default <= default + 1;
            if d = level or conv_integer(default) = 2 then default <= "00"; level <= d; end if;
          end process;
        end;""")
    Path("kinds.vhd").write_text("""library ieee; use ieee.std_logic_1164.all;
        package kinds is
          type mode_t is (off, slow, fast);
          type lane_t is record bad : std_logic; mode : mode_t; end record;
          type status_t is record mode : mode_t; flags : std_logic_vector(4 to 5); end record;
        end;""")
    files = ["top.vhd", "filter.vhdl", "kinds.vhd"]
    roles = {"sample": "Lane.Bad", "decision": "status.flags[5]"}
    assert figures(files, set={"lane.mode": 2}, **roles) == THREE_EQUAL
    assert len(elaborate(Sources.of(files[::-1])).wires["inner.unread"]) == 1
    with pytest.raises(InputError, match=r"lane\.mode is set to is outside its range"):
        figures(files, set={"lane.mode": 3}, **roles)


GENERICS = """Hz, n : positive := 100; -- a comment; with a (
    fast : boolean := false; part : real := 0.5; span : time := 1 sec; name : string := "a;b";
    mask : unsigned(n / 10 - 1 downto 0) := (others => '0'); level : std_logic := '0';
    tap : natural range 0 to n := 0"""


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({}, [50, 1000, 3, 0, 0]),
        ({"HZ": "1e3", "part": 2, "fast": True, "span": "10ms"}, [2000, 10, 3, 0, 1]),
        ({"part": "25e-2", "span": "1.5 s", "name": "hello", "level": 1}, [25, 1500, 5, 0, 2]),
        ({"mask": 600, "fast": "TRUE", "name": '"x"'}, [50, 1000, 1, 600, 1]),
        ({"mask": "0101", "n": 40}, [50, 1000, 3, 5, 0]),
        ({"mask": 'x"c8"', "n": 80}, [50, 1000, 3, 200, 0]),
    ],
)
def test_generics_of_every_type(parameters, expected):
    body = """a <= integer(real(hz) * part); b <= span / 1 ms; c <= name'length;
        d <= to_integer(mask); e <= 1 when fast else 2 when level = '1' else 0;"""
    ports = "clk : in std_logic; a, b, c, d, e : out natural"
    sources = Sources.of(entity(body, ports=ports, generics=GENERICS))
    netlist = elaborate(sources, None, parameters)
    assert [value_of(netlist, name) for name in "abcde"] == expected
    assert parameter_defaults(sources)["name"] == '"a;b"'


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"m": 1}, "generic 'm' does not exist in mine, which has hz, n, fast"),
        ({"n": "1); end; --"}, "generic n cannot be"),
        ({"name": 'a" & "b'}, "generic name cannot be"),
        ({"hz": 0}, r"^mine\.vhd:1: out of bound"),
        ({"n": 20, "tap": 21}, "^--param: the value of tap is outside its range"),
        ({"hz": 0.5}, r"^mine\.vhd:1: "),
        ({"mask": 1024}, "^--param: the value of mask is outside its range"),
        ({"mask": 'x"fff"'}, "^--param: the value of mask is outside its range"),
    ],
)
def test_a_wrong_generic_is_refused(parameters, message):
    file = entity("decision <= mask(0);", generics=GENERICS)
    with pytest.raises(InputError, match=message):
        elaborate(Sources.of(file), None, parameters)


OPERATIONS = {
    "a + b - c": lambda a, b, c: a + b - c,
    "a * b": lambda a, b, c: a * b,
    "a / (c + 1)": lambda a, b, c: int(a / (c + 1)),
    "a mod (2 * b + 1)": lambda a, b, c: a % (2 * b + 1),
    "a rem (2 * b + 1)": lambda a, b, c: int(np.fmod(a, 2 * b + 1)),
    "to_integer(abs to_signed(a, 6)) + (-b)": lambda a, b, c: abs(a) - b,
    "minimum(a, b) + 2 * maximum(a, c)": lambda a, b, c: min(a, b) + 2 * max(a, c),
    "1 when a < b else 2 when a >= c else 3": lambda a, b, c: 1 if a < b else 2 if a >= c else 3,
    "to_integer(shift_right(to_signed(a, 5), c))": lambda a, b, c: a >> c,
    "to_integer(shift_left(to_unsigned(c, 5), c))": lambda a, b, c: (c << c) % 32,
    "to_integer(rotate_left(to_unsigned(c, 3), 1))": lambda a, b, c: (c << 1 | c >> 2) % 8,
    "to_integer(to_unsigned(a + 16, 6) mod to_unsigned(c + 1, 4))": lambda a, b, c: (
        (a + 16) % (c + 1)
    ),
    "table(c mod 2)(c / 2)": lambda a, b, c: [[3, 1, 4, 1], [5, -9, 2, 6]][c % 2][c // 2],
}


@pytest.fixture(scope="module")
def arithmetic(tmp_path_factory):
    names = [f"y{index}" for index in range(len(OPERATIONS))]
    file = entity(
        "".join(f"{name} <= {text};" for name, text in zip(names, OPERATIONS, strict=True)),
        """type row is array (0 to 3) of integer; type rows is array (0 to 1) of row;
           constant table : rows := ((3, 1, 4, 1), (5, -9, 2, 6));""",
        "clk : in bit; a, b : in integer range -16 to 15; c : in natural range 0 to 7;"
        f"{', '.join(names)} : out integer range -512 to 511",
        file=tmp_path_factory.mktemp("arithmetic") / "mine.vhd",
    )
    netlist = elaborate(Sources.of(file))
    inputs, outputs = (
        [bit for name in each for bit in netlist.wires[name]] for each in ("abc", names)
    )
    return netlist, lower(netlist, clock=None, inputs=inputs, outputs=outputs)


@given(st.integers(-16, 15), st.integers(-16, 15), st.integers(0, 7))
def test_arithmetic_is_what_python_says(arithmetic, a, b, c):
    _, circuit = arithmetic
    _, outputs = circuit.step(circuit.initial, np.hstack([trits(a, 5), trits(b, 5), trits(c, 3)]))
    assert UNKNOWN not in outputs
    expected = [operation(a, b, c) % 1024 for operation in OPERATIONS.values()]
    assert numbers(outputs.reshape(-1, 10)).tolist() == expected


def test_arithmetic_is_what_ghdl_simulates(arithmetic):
    assert checked(arithmetic[0]) == []


def test_what_vhdl_leaves_undefined_is_x():
    body = """q <= a / b; r <= a mod b;
        process (all) begin w <= "000"; w(to_integer(a)) <= '1'; end process;"""
    ports = "a, b : in unsigned(1 downto 0); q, r : out unsigned(1 downto 0);"
    netlist = elaborate(Sources.of(entity(body, ports=f"{ports} w : out unsigned(2 downto 0)")))
    inputs, outputs = ([bit for n in names for bit in netlist.wires[n]] for names in ("ab", "qrw"))
    circuit = lower(netlist, clock=None, inputs=inputs, outputs=outputs)
    _, (undefined, defined) = circuit.step(circuit.initial, trits([0b00_11, 0b01_10], 4))
    assert (undefined == UNKNOWN).all()
    assert defined.tolist() == trits(0b100_00_10, 7).tolist()


def test_a_small_divisor_needs_few_gates():
    """This fails if Yosys renames the divider that `division.v` replaces."""
    file = entity("y <= a mod 10;", ports="a : in integer; y : out integer")
    assert len(elaborate(Sources.of(file)).gates) < 10_000


def traps():
    """All that GHDL 2.0 gets wrong when it writes Verilog, and a memory."""
    return entity(
        """process (clk, rst) variable turn : natural range 0 to 2 := 0; begin
          if rst = '1' then state <= idle; wide <= x"8000000001";
          elsif clk'event and clk = '1' then
            case state is
              when idle => if sample = '1' then state <= busy; end if;
              when busy => state <= done;
              when others => state <= idle; wide <= wide + x"1000000003";
            end case;
            turn := (turn + 1) mod 3;
            seen(turn) <= sample & wide(36) after 1 ns;
            decision <= seen((turn + 1) mod 3)(0) xor seen(0)(1);
          end if;
        end process;""",
        """type state_t is (idle, busy, done); signal state : state_t := done;
        signal wide : unsigned(39 downto 0) := x"F000000000";
        type pairs is array (0 to 2) of std_logic_vector(1 downto 0);
        signal seen : pairs := ("01", "10", "11");""",
    )


def test_others_wide_constants_and_start_values_come_through():
    netlist = elaborate(Sources.of(traps()))
    assert checked(netlist) == []
    assert "".join(netlist.initial[bit] for bit in netlist.wires["state"]) == "01"


def without_bit(net, place):
    return net._replace(wire=f"({net} & ~({net.width}'d1 << {place}))")


@pytest.mark.parametrize(
    ("kind", "mistake"),
    [
        ("pmux", lambda operands: [*operands[:2], *operands[:1:-1]]),
        ("add", lambda operands: [operands[0], without_bit(operands[1], 0)]),
    ],
)
def test_the_check_finds_a_planted_mistranslation(monkeypatch, kind, mistake):
    expression = cells.expression

    def faulty(cell, parameters, operands, width):
        planted = cell == kind and width != 32
        return expression(cell, parameters, mistake(operands) if planted else operands, width)

    monkeypatch.setattr(cells, "expression", faulty)
    with pytest.raises(InputError, match=r"mine\.vhd:\d+: \w+ differs between GHDL's simulation"):
        checked(elaborate(Sources.of(traps())))


FOLLOWER = "q <= sample when rising_edge(clk);"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (f"{FOLLOWER}\ndecision <= nothing;", 'mine.vhd:4: no declaration for "nothing"'),
        (f"{FOLLOWER}\nprocess (rst) begin decision <= q; end process;", "decision differs"),
        (
            f"{FOLLOWER}\nprocess (all) begin\nif sample then decision <= q; end if; end process;",
            "mine.vhd:4: decision is a latch that sample reaches",
        ),
        ("q <= not (q and sample); decision <= q;", "mine.vhd:3: q is in a combinational loop"),
        ("decision <= q;", "can be x"),
        ("decision <= v(to_integer(unsigned'(sample & sample)));", "can be x"),
        (f"{FOLLOWER}\ndecision <= q when rising_edge(q);", "mine.vhd:4: decision is clocked by q"),
        (
            "decision <= sample when rising_edge(clk) else '0' when falling_edge(clk);",
            "decision changes on more than one clock edge",
        ),
        ("part : gone port map (decision);", "part is an instance of gone, whose entity is not"),
    ],
)
def test_a_fault_names_its_line_or_its_signal(body, message):
    signals = """signal q : std_logic; signal v : std_logic_vector(2 downto 0) := "010"; \
        component gone port (y : out std_logic); end component;"""
    with pytest.raises(InputError, match=message):
        figures(entity(body, signals))


def test_a_latch_behind_registers_is_analyzed_and_named():
    body = """past <= past(1 downto 0) & sample when rising_edge(clk); decision <= held;
        process (past) begin
          if past = "111" then held <= '1'; elsif past = "000" then held <= '0'; end if;
        end process;"""
    signals = 'signal past : unsigned(2 downto 0) := "000"; signal held : std_logic;'
    audit = fewbits.audit(entity(body, signals), [0.1, 0.9])
    assert (audit.error, audit.reaction) == THREE_EQUAL
    assert any("mine.vhd:4: held is a latch" in note for note in audit.notes)


def test_a_count_that_leaves_its_range_is_refused():
    body = """n <= n + 1 when rising_edge(clk) and sample = '1' and rst = '0';
        decision <= '1' when n > 3 else '0';"""
    with pytest.raises(InputError, match=r"stops after \d+ clocks: bound check .* mine\.vhd:3"):
        figures(entity(body, "signal n : natural range 0 to 7 := 0;"))


def test_a_register_that_stays_unknown_is_refused_unless_it_can_be_loaded():
    sampling = "decision <= '0' when rst else sample when rising_edge(clk) and {};"
    toggle = "turn <= not turn when rising_edge(clk);" + sampling.format("turn = '1'")
    with pytest.raises(InputError, match=r"mine\.vhd:3: turn stays unknown"):
        checked(elaborate(Sources.of(entity(toggle, "signal turn : std_logic;"))))
    count = "process (clk) begin if rising_edge(clk) then turn <= turn + 1; end if; end process;"
    file = entity(count + sampling.format("turn = 3"), "signal turn : unsigned(1 downto 0);")
    assert checked(elaborate(Sources.of(file))) == []


def test_a_narrowing_resize_keeps_the_sign_so_the_alarm_never_comes():
    body = """decision <= level(15);
        process (clk) variable sum : signed(17 downto 0); begin
          if rising_edge(clk) then
            sum := signed("00" & level) - 1;
            if sample = '1' then sum := sum + 6; end if;
            if rst = '1' then level <= x"0000";
            elsif sum >= 0 and sum <= 65535 then level <= {};
            end if;
          end if;
        end process;"""
    cases = [{"decision": f"H{p}", "p": p, "within": 70_000} for p in (0, 1)]
    for narrowed, passes in [("resize(sum, 16)", False), ("sum(15 downto 0)", True)]:
        file = entity(body.format(narrowed), "signal level : signed(15 downto 0);")
        assert fewbits.check({"case": cases}, file).passed == passes


NARROWINGS = {
    "numeric_std": (
        "resize(s, 4); resize(s, 1); resize(s, t); resize(s * t, 4); resize(u, 4); s(3 downto 0);"
        """resize(signed'(x"87"), 4); resize(signed'(x"0c"), 4); resize(t, 9); to_signed(i, 4);"""
        "t * i; i * t; t * 100; v * 100; v * n; i - t; 5 - t; n - v; t - i; t + i; v / (n + 1);"
        't mod (2 * i + 1); t rem (2 * i + 1); i mod (t or x"1"); n / (v or x"1");'
        "flag(v < 16); flag(v = n); flag(n >= v); flag(t < i); flag(t >= -20); flag(20 /= t)"
    ),
    "std_logic_arith": (
        "conv_unsigned(s, 4); conv_unsigned(i, 4); conv_std_logic_vector(s, 4); signed'(t + i);"
        "sxt(std_logic_vector(s), 4); ext(std_logic_vector(s), 4); flag(t < i); flag(v < 20)"
    ),
}


@pytest.mark.parametrize("package", NARROWINGS)
def test_whatever_narrows_a_number_is_what_ghdl_simulates(package):
    body = " ".join(
        f"y{index} <= padded(std_logic_vector({text}));"
        for index, text in enumerate(NARROWINGS[package].split(";"))
    )
    functions = """function flag(holds : boolean) return unsigned is begin
          if holds then return "1"; else return "0"; end if; end;
        function padded(bits : std_logic_vector) return std_logic_vector is begin
          return (bits'length to 15 => '0') & bits; end;"""
    ports = f"""clk : in bit; s : in signed(7 downto 0); t : in signed(3 downto 0);
        u : in unsigned(7 downto 0); v : in unsigned(3 downto 0); i : in integer range -128 to 127;
        n : in natural range 0 to 255;
        {", ".join(f"y{k}" for k in range(body.count(";")))} : out std_logic_vector(15 downto 0)"""
    file = entity(body, functions, ports, context=IEEE.replace("numeric_std", package))
    assert checked(elaborate(Sources.of(file))) == []


TIMER = """if rst = '1' or sample = '0' then {n} {gets} {zero}; decision <= '0';
    elsif {n} = 99_999_999 then {n} {gets} {zero}; decision <= '1';
    else {n} {gets} {n} + 1; end if;"""
RANGED, VECTOR = "natural range 0 to 100_000_000", "unsigned(26 downto 0)"


def timer(n="n", gets="<=", zero="0", inner="", edge="rising_edge(clk)"):
    statements = TIMER.format(n=n, gets=gets, zero=zero)
    return f"process (clk) {inner} begin if {edge} then {statements} end if; end process;"


TIMERS = {
    "vector": (timer(zero="(others => '0')"), f"signal n : {VECTOR};"),
    "integer": (timer(), f"signal n : {RANGED};"),
    "falling edge": (timer(edge="falling_edge(clk)"), f"signal n : {RANGED};"),
    "variable": (timer(gets=":=", inner=f"variable n : {RANGED};"), ""),
    "array": (timer("n(1)"), f"type pair is array (0 to 1) of {RANGED}; signal n : pair;"),
    "wait": (
        f"process begin wait until clk = '1';{TIMER.format(n='n', gets='<=', zero=0)} end process;",
        f"signal n : {RANGED};",
    ),
    "generate": (
        f"g : for k in 3 to 3 generate signal n : {RANGED}; begin {timer()} end generate;",
        "",
    ),
    "record, beside a count that a load overflows": (
        timer("r.n", edge="rising_edge(clk)").replace(
            "end if; end if;",
            "end if; if r.turn = 4 then r.turn <= 0; else r.turn <= r.turn + 1; end if; end if;",
        ),
        f"type state is record turn : natural range 0 to 5; n : {RANGED}; end record;"
        "signal r : state := (0, 0);",
    ),
}
# Neither of these shows below 2^26, and the second only at one value.
LATE_MISTAKES = {
    "add": lambda operands: [without_bit(operands[0], 26), operands[1]],
    "eq": lambda operands: [operands[0], without_bit(operands[1], 0)],
}


@pytest.mark.parametrize("style", TIMERS)
def test_the_check_finds_a_mistranslation_at_the_end_of_a_27_bit_timer(monkeypatch, style):
    sources, expression = Sources.of(entity(*TIMERS[style])), cells.expression
    assert checked(elaborate(sources)) == []
    for kind, mistake in LATE_MISTAKES.items():

        def faulty(cell, parameters, operands, width, kind=kind, mistake=mistake):
            planted = cell == kind and operands[0].width > 26
            operands = mistake(operands) if planted else operands
            return expression(cell, parameters, operands, width)

        monkeypatch.setattr(cells, "expression", faulty)
        with pytest.raises(InputError, match=r"differs .* in a test with loaded registers"):
            checked(elaborate(sources))


def test_instances_of_one_entity_with_other_widths_and_inputs_are_not_mixed_up():
    Path("part.vhd").write_text(
        f"""{IEEE} entity part is generic (width : natural); port ({PORTS}); end;
        architecture rtl of part is begin
        {timer(gets=":=", zero="(others => '0')", inner="variable n : unsigned(width downto 0);")}
        end;"""
    )
    body = """a : entity work.part generic map (26) port map (clk, rst, sample, q);
        b : entity work.part generic map (29) port map (clk, rst, not sample, r);
        decision <= q or r;"""
    files = [entity(body, "signal q, r : std_logic;"), "part.vhd"]
    assert checked(elaborate(Sources.of(files))) == []


def test_a_wide_register_outside_any_process_is_named_as_not_loaded():
    body = "n <= n + 1 when rising_edge(clk); decision <= n(19);"
    file = entity(body, 'signal n : unsigned(19 downto 0) := x"00000";')
    (remark,) = checked(elaborate(Sources.of(file)))
    assert remark.startswith("n could not be loaded")


def test_mistakes_in_the_files_are_named(monkeypatch):
    entity(FOLLOWER, context="library unisim; use unisim.vcomponents.all;" + IEEE)
    Path("copy.vhd").write_text(Path("mine.vhd").read_text())
    for files, message in [
        (["mine.vhd"], 'mine.vhd:1: cannot find resource library "unisim"'),
        (["mine.vhd", "copy.vhd"], "mine.vhd and copy.vhd both have mine"),
        (["mine.vhd", THREE_EQUAL_FILE], "--top; found mine, three_equal"),
        (["mine.vhd", "other.v"], "must all be Verilog or all be VHDL"),
    ]:
        with pytest.raises(InputError, match=message):
            figures(files)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(fewbits.ToolError, match="install ghdl"):
        figures(THREE_EQUAL_FILE)
