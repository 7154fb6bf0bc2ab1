import pytest

from fewbits.synth.tools import Tool
from recorded_tools import run_tool


@pytest.fixture(autouse=True)
def _real_tools(monkeypatch):
    """These tests are about how the tools are run, so no record stands in for one."""
    monkeypatch.setattr(Tool, "run", run_tool)
