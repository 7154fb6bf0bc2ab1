"""The command `play`."""

import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import click

from fewbits.cli.progress import progress
from fewbits.cli.tables import show_fields
from fewbits.spec.errors import InputError

if TYPE_CHECKING:
    from rich.text import Text

    from fewbits.verbs.play import Round

SHOWN_ROUNDS = 32
_SPECIAL_KEY = re.compile(r"\x1b\[[\d;]*.")  # such as F5, whose code has digits


@click.command()
@click.argument("core", default="predictor:order=3,width=6")
def play(core: str) -> None:
    """Try to be random, against a predictor's simulated hardware.

    It fixes each guess before you type, and shows it afterwards. Against a coin it hits half.
    """
    from rich.live import Live

    from fewbits.verbs.play import load_predictor, play

    spec = load_predictor(core)
    symbols = [str(symbol) for symbol in range(spec.alphabet)]
    recent: deque[Round] = deque(maxlen=SHOWN_ROUNDS)
    hits = 0
    with ExitStack() as screen:
        screen.enter_context(progress())
        board = Live(auto_refresh=False)

        def turns() -> Iterator[int]:
            """Swap the spinner for the board, and yield each symbol as it is typed."""
            screen.close()  # The first turn is asked for once the simulator is ready.
            click.echo(f"Type {' or '.join(symbols)}, as randomly as you can. Type q to stop.\n")
            screen.enter_context(board).update(_board(recent, 0, 0), refresh=True)
            screen.enter_context(_keys_at_once())
            yield from _typed(symbols)

        for played, turn in enumerate(play(spec, turns()), 1):
            recent.append(turn)
            hits += turn.guess == turn.sample
            # The first `order` samples only fill the context, and get no guess.
            board.update(_board(recent, hits, max(0, played - spec.order)), refresh=True)
    if recent:
        figures = {name: getattr(recent[-1], name) for name in ("score", "envelope", "guarantee")}
        click.echo()
        show_fields({"core": str(spec), "samples": played, **figures})


@contextmanager
def _keys_at_once() -> Iterator[None]:
    """Have a terminal pass on each key without waiting for Enter, and restore it afterwards.

    It lasts for the whole game, since `click.getchar` would drop whatever is typed between its
    calls.
    """
    if sys.platform == "win32" or not sys.stdin.isatty():
        yield
        return
    import termios
    import tty

    settings = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin)
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, settings)


def _typed(symbols: list[str]) -> Iterator[int]:
    """Yield each symbol that is typed, until q, Ctrl-D or the end of the input.

    At a terminal, any other key is a slip of the finger. In a file it is a fault.
    """
    while keys := sys.stdin.buffer.read1().decode("latin-1"):  # type: ignore[union-attr]
        for key in _SPECIAL_KEY.sub("", keys):
            if key in "qQ\x04":
                return
            if key in symbols:
                yield int(key)
            elif not (key.isspace() or sys.stdin.isatty()):
                raise InputError(f"standard input has {key!r}, which is not {' or '.join(symbols)}")


def _board(rounds: Iterable["Round"], hits: int, guesses: int) -> "Text":
    """Draw the recent rounds as rows of samples, guesses and hits, with the score below.

    The styles in brackets are rich's markup.
    """
    from rich.text import Text

    yours = its = marks = ""
    for turn in rounds:
        style, mark = ("bold red", "*") if turn.guess == turn.sample else ("dim", " ")
        yours += f"{turn.sample} "
        its += f"[{style}]{'-' if turn.guess is None else turn.guess}[/] "
        marks += f"{mark} "
    share = f" ({hits / guesses:.0%})" if guesses else ""
    return Text.from_markup(
        f"you      {yours}_\nmachine  {its}?\nhit      [bold red]{marks}[/]\n\n"
        f"The machine has guessed {hits} of {guesses}{share}."
    )
