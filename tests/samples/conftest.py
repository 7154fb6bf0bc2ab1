import numpy as np
import pytest

from fewbits.samples import Samples, table
from fewbits.spec.errors import InputError


class Files:
    """Writes content to a file and reads it back through `Samples`."""

    def __init__(self, folder):
        self.path = folder / "input"

    def open(self, content, **options):
        self.path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Samples(self.path, **options)

    def read(self, content, field="sample", **options):
        return np.concatenate([chunk[field] for chunk in self.open(content, **options)]).tolist()

    def refusal(self, content, **options):
        """The message, which must be one line that starts with the file's name."""
        with pytest.raises(InputError) as caught:
            self.read(content, **options)
        name, message = str(caught.value).split(": ", 1)
        assert name == str(self.path)
        assert "\n" not in message
        return message


@pytest.fixture(params=["csv", "arrow"])
def either_parser(request, monkeypatch):
    if request.param == "arrow":
        monkeypatch.setattr(table, "_WORTH_IMPORTING_ARROW", 0)


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    return Files(tmp_path_factory.mktemp("samples"))
