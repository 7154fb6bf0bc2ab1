"""What a module may be called."""

import re

from fewbits.spec.errors import InputError

# IEEE 1800-2017, which has all of Verilog's, and then what Icarus adds.
_VERILOG = """
accept_on alias always always_comb always_ff always_latch and assert assign assume automatic before
begin bind bins binsof bit break buf bufif0 bufif1 byte case casex casez cell chandle checker class
clocking cmos config const constraint context continue cover covergroup coverpoint cross deassign
default defparam design disable dist do edge else end endcase endchecker endclass endclocking
endconfig endfunction endgenerate endgroup endinterface endmodule endpackage endprimitive endprogram
endproperty endsequence endspecify endtable endtask enum event eventually expect export extends
extern final first_match for force foreach forever fork forkjoin function generate genvar global
highz0 highz1 if iff ifnone ignore_bins illegal_bins implements implies import incdir include
initial inout input inside instance int integer interconnect interface intersect join join_any
join_none large let liblist library local localparam logic longint macromodule matches medium
modport module nand negedge nettype new nexttime nmos nor noshowcancelled not notif0 notif1 null or
output package packed parameter pmos posedge primitive priority program property protected pull0
pull1 pulldown pullup pulsestyle_ondetect pulsestyle_onevent pure rand randc randcase randsequence
rcmos real realtime ref reg reject_on release repeat restrict return rnmos rpmos rtran rtranif0
rtranif1 s_always s_eventually s_nexttime s_until s_until_with scalared sequence shortint shortreal
showcancelled signed small soft solve specify specparam static string strong strong0 strong1 struct
super supply0 supply1 sync_accept_on sync_reject_on table tagged task this throughout time
timeprecision timeunit tran tranif0 tranif1 tri tri0 tri1 triand trior trireg type typedef union
unique unique0 unsigned until until_with untyped use uwire var vectored virtual void wait wait_order
wand weak weak0 weak1 while wildcard wire with within wor xnor xor
bool wone wreal
"""
# IEEE 1076-2008, and then the two that 2019 adds.
_VHDL = """
abs access after alias all and architecture array assert assume assume_guarantee attribute begin
block body buffer bus case component configuration constant context cover default disconnect downto
else elsif end entity exit fairness file for force function generate generic group guarded if impure
in inertial inherit inout is label library linkage literal loop map mod nand new next nor not null
of on open or others out package parameter port postponed procedure process property protected pure
range record register reject release rem report restrict restrict_guarantee return rol ror select
sequence severity shared signal sla sll sra srl strong subtype then to transport type unaffected
units until use variable vmode vprop vunit wait when while with xnor xor
private view
"""
# An entity of such a name would hide what its own text needs.
_VHDL_LIBRARIES = """
ieee std work std_logic std_logic_vector signed unsigned integer natural string resize rising_edge
to_integer to_unsigned to_signed boolean
"""
_PRINTED = """
clk rst rst_n unused unknowns word at_least compared bound place rtl
choose chooser chosen if_high if_low to_std_logic
"""

VERILOG_KEYWORDS = frozenset(_VERILOG.split())
VHDL_KEYWORDS = frozenset((_VHDL + _VHDL_LIBRARIES).split())
RESERVED = VERILOG_KEYWORDS | VHDL_KEYWORDS | frozenset(_PRINTED.split())
"""No net inside a module gets one of these names."""

_LONGEST = 200


def require_verilog_name(name: str) -> None:
    """Raise `InputError` unless `name` can name a Verilog module."""
    plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and len(name) <= _LONGEST
    if not plain or name in VERILOG_KEYWORDS:
        raise InputError(
            f"{name!r} cannot name a module: use letters, digits and _, and no Verilog keyword"
        )


def require_vhdl_name(name: str) -> None:
    """Raise `InputError` unless `name` can name a VHDL entity."""
    if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name) or len(name) > _LONGEST:
        raise InputError(
            f"{name!r} cannot name an entity: begin with a letter, and go on with letters, "
            "digits and single _ between them"
        )
    if name.lower() in VHDL_KEYWORDS:
        raise InputError(f"{name!r} cannot name an entity: VHDL has its own use for that word")
