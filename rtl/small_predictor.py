"""The predictor with its table in flip-flops, for tables too small to be worth a block RAM."""

from amaranth import Array, Const, Module, Mux, Signal, Value
from amaranth.lib import data

from fewbits.rtl.guessing import guessing
from fewbits.rtl.history import History
from fewbits.rtl.labels import named, new_signal
from fewbits.rtl.pipeline import Datapath, StreamPipeline


class SmallPredictor(StreamPipeline):
    """Takes a sample on every clock, and offers the guess for the next a clock later.

    Reset clears the table at once. A copy of the present context's counters keeps the table's
    multiplexer and the rule's logic in different clocks.
    """

    def datapath(self, m: Module, take: Value, payload: data.View) -> Datapath:
        """Build the history, a register for each context, and the copy of the present one.

        On each sample the copy, `entry`, loads the next context's counters, or keeps what it has
        just learned if the context stays. The table's own register learns on the same clock.

        Nothing is learned until the history is `whole`, which means that it has enough samples for
        a context. Its `next_context` includes the present sample. `take` says that `payload` is an
        input. The `Datapath` that is returned has the output, its latency in clocks, and whether an
        input can be taken.
        """
        rule = guessing(self.core)
        history = History.taking(m, self.core, take, payload)
        table = [
            Signal(rule.layout, init=rule.start, name=f"counters_{context}")
            for context in range(self.core.contexts)
            if self.core.order  # A single context needs only its copy.
        ]
        entry = new_signal(
            "entry", "the counters of the present context", rule.layout, init=rule.start
        )
        guess = named("guess", rule.guess(entry, history.draw))
        learned = named("learned", rule.learn(entry, history.symbol, guess))
        stays = history.whole & (history.next_context == history.context)
        stays = named("stays", stays, "the context that learns comes again at once")
        upcoming = Array(table)[history.next_context] if table else entry
        with m.If(take):
            m.d.sync += entry.eq(Mux(stays, learned, upcoming))
            # Flipping bits fits in each flip-flop's own LUT, so all can share one clock enable.
            flips = named("flips", learned ^ entry.as_value(), "the bits that learning changes")
            for context, counters in enumerate(table):
                learns = history.whole & (history.context == context)
                m.d.sync += counters.eq(counters.as_value() ^ Mux(learns, flips, 0))
        return Datapath(guess, 1, Const(1))
