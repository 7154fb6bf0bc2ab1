import io
import sys

import pytest

from fewbits import InputError, play, run
from support import coin

CORE = "predictor:order=2,rule=majority,width=2"


def typing(monkeypatch, keys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(keys)))


def test_each_guess_is_the_hardwares_and_shows_only_after_its_sample():
    samples, events = coin(0.7, 40), []

    def player():
        for sample in samples:
            events.append("typed")
            yield sample

    rounds = []
    for turn in play(CORE, player()):
        events.append("shown")
        rounds.append(turn)
    whole = run(CORE, samples)
    assert events == ["typed", "shown"] * 40
    assert [turn.guess for turn in rounds] == [None, None, *whole.outputs["guess"][1:-1]]
    assert rounds[-1].score == whole.score


def test_the_command_shows_the_game_and_stops_at_q(cli, monkeypatch):
    typing(monkeypatch, b"0101 0101\nq111")
    outcome = cli("play", CORE)
    assert outcome.status == 0
    assert "you      0 1 0 1 0 1 0 1 _\nmachine  - - 0 0 0 1 0 1 ?\n" in outcome.out
    assert "guessed 5 of 6 (83%)" in outcome.out
    assert "score      0.625" in outcome.out


def test_what_cannot_be_played_is_refused(cli, monkeypatch):
    assert cli("play", "counter").refused("only a predictor")
    typing(monkeypatch, b"012")
    assert cli("play", CORE).refused("'2'")
    with pytest.raises(InputError, match="from 0 to 1, not 2"):
        list(play(CORE, [0, 2]))
