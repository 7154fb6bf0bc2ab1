"""A health test with a predictability monitor beside it."""

from typing import ClassVar, Self

from fewbits.spec.core import Core, Decider, bits_for
from fewbits.spec.errors import InputError
from fewbits.spec.health import Health, HealthTest
from fewbits.spec.monitor import Monitor


class MonitoredHealth(Core):
    """A health test and a monitor, which both take every sample.

    Each has a latched alarm, and `decision` is either.
    """

    kind = "monitored_health"
    latch: ClassVar[bool] = True

    test: HealthTest = Health()
    monitor: Monitor = Monitor()

    def validate(self) -> None:
        """Check that both parts read the same symbols."""
        if self.monitor.alphabet != self.test.alphabet:
            raise InputError(
                f"the health test reads {self.test.alphabet} values, and the monitor's predictor "
                f"has alphabet={self.monitor.alphabet}; they must take the same samples"
            )

    @property
    def alphabet(self) -> int:
        """The number of values that a sample can have."""
        return self.test.alphabet

    @property
    def inputs(self) -> dict[str, int]:
        """The monitor's inputs, of which the test takes the sample."""
        return self.monitor.inputs

    @property
    def outputs(self) -> dict[str, int]:
        """Each part's alarm, and `decision`, which is either."""
        return {"test_alarm": 1, "monitor_alarm": 1, "decision": 1}

    @property
    def state_bits(self) -> int:
        """The bits of both parts."""
        return self.test.state_bits + self.monitor.state_bits

    @property
    def deciding(self) -> Decider:
        """Refused, as it is for the health test alone."""
        return self.test.deciding

    def scaled_down(self) -> Self:
        """Return the core with its monitor scaled down, and the test on that one's symbols.

        That is small enough for a model checker. The monitor's alphabet may shrink, so the test
        gets the `width` in bits of the new symbols, and can claim no more `entropy` than that.
        """
        monitor = self.monitor.scaled_down()
        width = bits_for(monitor.alphabet)
        test = self.test.changed(width=width, entropy=min(self.test.entropy, width))
        return self.changed(test=test, monitor=monitor)
