import signal
from dataclasses import dataclass
from json import loads

import pytest
from hypothesis import HealthCheck, settings

from fewbits.cli import main
from recorded_searches import record_searches
from recorded_tools import record_tools

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# A job in a shell's background ignores Ctrl-C, and the tests that send it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _shared_work():
    with pytest.MonkeyPatch.context() as monkeypatch:
        record_tools(monkeypatch)
        record_searches(monkeypatch)
        yield


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return loads(self.out)

    def refused(self, *words, status=2):
        """Whether it ended with `status` and one line that has all of `words`."""
        assert (self.status, self.err.count("\n")) == (status, 1), self.err
        assert all(word in self.err for word in words), self.err
        return True


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Calls the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    return call
