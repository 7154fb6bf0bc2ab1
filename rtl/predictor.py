"""The predictor: a rule, a history and a table of contexts, as one pipeline."""

from amaranth import Module, Value
from amaranth.lib import data

from fewbits.rtl.guessing import guessing
from fewbits.rtl.history import History
from fewbits.rtl.lookahead import guess_ahead, lookahead_clocks
from fewbits.rtl.many_symbols import MANY_SYMBOLS_CLOCKS, guess_among_many
from fewbits.rtl.pipeline import Datapath, StreamPipeline, delay_line, registered
from fewbits.rtl.ports import component, drive
from fewbits.rtl.ram_pipeline import LEAST_LATENCY, RamPipeline
from fewbits.rtl.small_predictor import SmallPredictor
from fewbits.spec.predictor import Predictor

_AROUND_THE_TABLE = 2
"""The clocks of a pipeline beside its table's: one for the history, and one for the guess."""


def predictor_latency(core: Predictor) -> int:
    """Return the clocks from a sample to its output, without an output register.

    A table in flip-flops answers in one. In RAM, Blackwell's rule needs a longer pipeline than the
    others, for its multiplier.
    """
    if core.flip_flops:
        return 1
    blackwell = lookahead_clocks(core.draw_bits) if core.alphabet == 2 else MANY_SYMBOLS_CLOCKS
    return _AROUND_THE_TABLE + (blackwell if core.rule == "blackwell" else LEAST_LATENCY)


@component.register(Predictor)
def _predictor(core: Predictor, registered: bool = False) -> StreamPipeline:
    return (SmallPredictor if core.flip_flops else PipelinedPredictor)(core, registered)


class PipelinedPredictor(StreamPipeline):
    """Takes a sample on every clock, and offers the guess for the next some clocks later.

    Every clock looks up the present context and guesses from it. If it also takes a sample, that
    answers the guess, and the counters learn. If not, the next clock comes to the same guess. So
    a sample's output is simply the guess of the clock after it, and no guess needs to be kept.
    """

    def datapath(self, m: Module, take: Value, payload: data.View) -> Datapath:
        """Build the history, the table, and the logic that guesses and learns.

        The context addresses the table, and the draw and the sample are delayed to meet its entry.
        Blackwell's rule starts on an entry some clocks ahead, and drives the update itself. Nothing
        is learned until the history is `whole`.

        The history is `whole` once it has enough samples for a context. `draws` and `samples` are
        indexed by age, so their last entries belong to `table.entry`. `take` says that `payload` is
        an input. The `Datapath` that is returned has the output, its latency in clocks, and whether
        an input can be taken.
        """
        core, rule, latency = self.core, guessing(self.core), predictor_latency(self.core)
        history = History.taking(m, core, take, payload)
        m.submodules.table = table = RamPipeline(
            rule.layout, depth=core.contexts, start=rule.start, latency=latency - _AROUND_THE_TABLE
        )
        draws = delay_line(m, history.draw, table.latency, "draw")
        samples = delay_line(m, history.symbol, table.latency, "sample")
        if core.rule == "blackwell":
            play = guess_ahead if core.alphabet == 2 else guess_among_many
            guess = play(m, table, draws, samples)
        else:  # The other rules are quick enough for one clock.
            guess = rule.guess(table.entry, draws[-1])
            drive(m, table, updated=rule.learn(table.entry, samples[-1], guess))
            guess = registered(m, guess, "guess")
        drive(m, table, address=history.context, modify=take & history.whole)
        return Datapath(guess, latency, table.ready)
