"""The plain versions that the pipelined cores are compared with, and how each pair lines up.

A plain version keeps its table in registers, does all its work in one clock, and never stalls.

In a `StreamProof`, `latency` is the core's clocks to an answer, and `lead` those by which the plain
version is quicker. `entries` is the rows of the core's RAM, and `entry` the name of the plain
version's register for each. `table_ahead` is the clocks by which that RAM runs ahead of those, and
`ahead` the same for other registers, by how their names begin. `levels` has the outputs beside the
streams, and `parts` the inner cores that are also proved alone. `style.registered` adds an output
register.
"""

from amaranth import Array, Module, Signal
from amaranth.lib import wiring

from fewbits.hdl.export import verilog_of
from fewbits.hdl.style import Style
from fewbits.rtl import component
from fewbits.rtl.guessing import guessing
from fewbits.rtl.history import History
from fewbits.rtl.labels import named
from fewbits.rtl.lfsr import random_draw
from fewbits.rtl.many_symbols import MULTIPLIED
from fewbits.rtl.monitor import level_ports
from fewbits.rtl.pipeline import registered
from fewbits.rtl.ports import StreamComponent
from fewbits.rtl.predictor import predictor_latency
from fewbits.rtl.ram_pipeline import LEAST_LATENCY
from fewbits.rtl.rule import Inputs, rule
from fewbits.spec.bank import Bank
from fewbits.spec.core import bits_for
from fewbits.spec.monitor import Monitor
from fewbits.spec.predictor import Predictor
from fewbits.verify.proofs.claim import proof_of
from fewbits.verify.proofs.stream import StreamProof, follows

_PREDICTOR_STATE = ("history_", "counters_", "entry")


@proof_of.register
def _proof_of_predictor(core: Predictor, verilog: str, style: Style) -> StreamProof:
    """Line a predictor up with the plain one, which answers in one clock.

    The core's history, and any counters in flip-flops, are `latency` − 1 clocks ahead of the plain
    one's, whose inputs are delayed by that much. A table in RAM is level with the plain table, or a
    clock ahead with an output register.
    """
    latency = predictor_latency(core) + style.registered
    return StreamProof(
        core,
        verilog,
        style,
        latency=latency,
        entries=0 if core.flip_flops else core.contexts,
        reference=verilog_of(ReferencePredictor(core)),
        lead=latency - 1,
        entry="counters_{}",
        table_ahead=int(style.registered),
        ahead=dict.fromkeys(_PREDICTOR_STATE, latency - 1),
        lemmas=_total_lemmas(core, "subject."),
    )


@proof_of.register
def _proof_of_bank(core: Bank, verilog: str, style: Style) -> StreamProof:
    """Line a bank up with the plain one, which answers in one clock.

    The plain one's inputs are delayed by the RAM's latency, and by any output register. The core's
    RAM is written a clock after its update, so it is a clock behind the core's LFSR. Outputs for a
    channel that does not exist are not compared.
    """
    lead = LEAST_LATENCY + style.registered
    return StreamProof(
        core,
        verilog,
        style,
        latency=lead + 1,
        entries=core.channels,
        reference=verilog_of(ReferenceBank(core)),
        lead=lead,
        entry="state_{}",
        table_ahead=style.registered - 1,
        ahead={"lfsr_": int(style.registered)},
        meaningful=f"plain.out_channel < {core.channels}",
        parts={"decider": Style(style.reset)},  # A bank registers only its stream.
    )


@proof_of.register
def _proof_of_monitor(core: Monitor, verilog: str, style: Style) -> StreamProof:
    """Line a monitor up with the plain one, which answers in two clocks.

    The core's history is `lead` clocks ahead of the plain one's, its RAM and its pending guess one
    clock, and its decider none.
    """
    predictor = core.predictor
    lead = predictor_latency(core.predictor)
    return StreamProof(
        core,
        verilog,
        style,
        latency=lead + 2,
        entries=0 if predictor.flip_flops else predictor.contexts,
        reference=verilog_of(ReferenceMonitor(core, style.registered, **level_ports(core))),
        lead=lead,
        entry="predictor_counters_{}",
        table_ahead=1,
        ahead={f"predictor_{name}": lead for name in _PREDICTOR_STATE}
        | {"pending": 1, "decider_": 0},
        lemmas=_total_lemmas(predictor, "subject.predictor_"),
        levels=core.outputs | {"alarm": 1},
        parts={"decider": style},
    )


def _total_lemmas(core: Predictor, prefix: str) -> list[str]:
    """Beyond two symbols, say that the total that is multiplied is that of the positive regrets.

    Left to find that for itself, the solver gives up. The predictor's names start with `prefix`.

    The access of age `MULTIPLIED` has its own copy of the entry, unless `behind` says that the one
    just written replaces it.

    `follows` gives the lemma that the two are equal on the same clock, from `wait` clocks after the
    table has been cleared. A predictor of two symbols, or one in flip-flops, gets no lemma.
    """
    if core.alphabet == 2 or core.flip_flops:
        return []
    magnitude = core.width - 1  # the bits of a regret below its sign
    width = magnitude + bits_for(core.alphabet)

    def total(entry: str) -> str:
        """Return the Verilog for the sum of the regrets in `entry` whose sign bits are clear."""
        return " + ".join(
            f"({entry}[{low + magnitude}] ? 0 : {entry}[{low}+:{magnitude}])"
            for low in range(0, core.alphabet * core.width, core.width)
        )

    written = total(f"{prefix}table_written")
    copy = total(f"{prefix}table_entry_age{MULTIPLIED}")
    true_total = f"{width}'({prefix}table_behind[{MULTIPLIED - 1}] ? {written} : {copy})"
    return [follows(true_total, f"{prefix}total", clocks=0, width=width, wait=MULTIPLIED)]


class ReferencePredictor(StreamComponent):
    """A predictor that reads and changes a table of registers within one clock."""

    def elaborate(self, platform: object) -> Module:
        """Build a register for each context.

        The output is always the guess for the present context. A sample answers that guess, and the
        context learns, once the history is `whole`: it has had enough samples to make a context.
        """
        m = Module()
        rule = guessing(self.core)
        history = History.taking(m, self.core, self.i.valid, self.i.payload)
        table = Array(
            Signal(rule.layout, init=rule.start, name=f"counters_{context}").as_value()
            for context in range(self.core.contexts)
        )
        entry = rule.layout(named("entry", table[history.context]))
        guess = self.o.payload.guess
        m.d.comb += [self.i.ready.eq(1), guess.eq(rule.guess(entry, history.draw))]
        m.d.sync += self.o.valid.eq(self.i.valid)
        learned = rule.learn(entry, history.symbol, guess)
        for context, counters in enumerate(table):
            with m.If(self.i.valid & history.whole & (history.context == context)):
                m.d.sync += counters.eq(learned)
        return m


class ReferenceBank(StreamComponent):
    """A bank with a register for each channel, each with its own copy of the logic."""

    def elaborate(self, platform: object) -> Module:
        """Build a decider for each channel, and select the output of the one last sampled.

        `answered` is the channel of a clock ago. All channels share one LFSR, which steps only on a
        sample for a channel that exists.
        """
        m, core, logic = Module(), self.core, rule(self.core.decider)
        channel = self.i.payload.channel
        answered = registered(m, channel, "answered")
        draw = random_draw(m, core.decider.lfsr, self.i.valid & (channel < core.channels))
        m.d.comb += [self.i.ready.eq(1), self.o.payload.channel.eq(answered)]
        m.d.sync += self.o.valid.eq(self.i.valid)
        for index in range(core.channels):
            state = Signal(logic.layout, init=logic.start, name=f"state_{index}")
            successor = logic.successor(m, state, Inputs(self.i.payload.sample, draw))
            with m.If(self.i.valid & (channel == index)):
                m.d.sync += state.eq(successor)
            with m.If(answered == index):
                m.d.comb += self.o.payload.decision.eq(logic.decide(state))
        return m


class ReferenceMonitor(StreamComponent):
    """A monitor with the plain predictor on one clock, and the decider on the next."""

    def elaborate(self, platform: object) -> Module:
        """Feed the decider with whether each sample equals the guess that came before it.

        `pending` is that guess, and `registered` delays the sample to meet the predictor's output.
        Any decision but 0 sets `alarm`, which `clear` lowers only while the decision is 0.
        """
        m = Module()
        m.submodules.predictor = predictor = ReferencePredictor(self.core.predictor)
        m.submodules.decider = decider = component(self.core.decider, self.registered)
        wiring.connect(m, wiring.flipped(self.i), predictor.i)
        pending = Signal.like(predictor.o.payload.guess)
        m.d.comb += [
            decider.valid.eq(predictor.o.valid),
            decider.sample.eq(registered(m, self.i.payload.sample, "sample") == pending),
            self.decision.eq(decider.decision),
            self.o.payload.decision.eq(decider.decision),
        ]
        m.d.sync += self.o.valid.eq(predictor.o.valid)
        with m.If(predictor.o.valid):
            m.d.sync += pending.eq(predictor.o.payload.guess)
        with m.If(self.decision != 0):
            m.d.sync += self.alarm.eq(1)
        with m.Elif(self.clear):
            m.d.sync += self.alarm.eq(0)
        return m
