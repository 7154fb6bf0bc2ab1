"""Source rewriting for ordinary Verilog that Yosys's slang front end refuses or misreads.

No edit moves a line, so messages keep the user's line numbers.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

_NOT_CODE = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|\\\S+', re.DOTALL)
_TOKEN = re.compile(r"[\w$`']+|<=|\S")
_OPENING = {"begin", "case", "casex", "casez"}
_CLOSING = {"end", "endcase"}
_NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_SIGNAL = r"(?:[\w$.`!~\s]|\[[^\[\]]*\]|\([^(),]*\))+?"
_EVENT = re.compile(rf"\s*(pos|neg)edge\b({_SIGNAL})(?:\bor\b|,|$)")
_EVENTS = re.compile(r"@\s*\(((?:[^()]|\([^()]*\))*)\)")

Edit = tuple[int, int, str]


def rewritten(text: str, *, events: bool) -> str:
    """Return `text` in a form that slang reads rightly.

    With `events`, each block's asynchronous resets are hidden from slang, for `storage` to find.
    """
    # Comments, strings and escaped names are hidden, with every place kept.
    code = _NOT_CODE.sub(
        lambda part: re.sub(r"\S", " " if part[0][0] == "/" else "?", part[0]), text
    )
    edits = [*_latches(code), *_start_values(code), *(_event_lists(code) if events else ())]
    return edited(text, edits)


def edited(text: str, edits: Iterable[Edit]) -> str:
    """Return `text` after `edits`, each a span of the original text and what takes its place."""
    for start, end, replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def _latches(code: str) -> Iterator[Edit]:
    """Turn `always_comb` into `always_latch`, or slang makes a latch a loop and loses its line."""
    for word in re.finditer(r"(?<![\w$`])always_comb(?![\w$])", code):
        yield *word.span(), "always_latch"


def _start_values(code: str) -> Iterator[Edit]:
    """Turn `<=` into `=` in each `initial` block, since slang refuses the first there.

    That is the same only if the block mentions its targets nowhere else. Otherwise it is left
    alone.
    """
    for block in re.finditer(r"(?<![\w$`])initial(?![\w$])", code):
        arrows: list[Edit] = []
        targets: Counter[str] = Counter()
        uses: Counter[str] = Counter()
        target, assigned, concatenated = [""], False, False
        for token, depth in _statement(code, block.end()):
            word = token[0]
            uses[word] += 1
            if depth == 0 and word == ";":
                assigned = False
            elif assigned:
                continue
            elif depth == 0 and word in ("=", "<="):
                assigned = True
                if word == "<=":
                    arrows.append((*token.span(), " ="))
                    targets.update(target)
            elif depth == 0 and word in "{}":
                concatenated = word == "{"
                target = [] if concatenated else target
            elif word.isidentifier() and depth == concatenated:
                target = [*target, word] if concatenated else [word]
        if all(uses[name] == times for name, times in targets.items()):
            yield from arrows


def _statement(code: str, start: int) -> Iterator[tuple[re.Match[str], int]]:
    """Yield the tokens of the statement at `start`, each with the number of brackets around it."""
    blocks = depth = 0
    complete = False
    for token in _TOKEN.finditer(code, start):
        word = token[0]
        if complete and word != "else":
            return
        step = _NESTING.get(word, 0)
        yield token, min(depth, depth + step)
        depth += step
        blocks += (word in _OPENING) - (word in _CLOSING)
        complete = blocks == depth == 0 and (word == ";" or word in _CLOSING)


def _event_lists(code: str) -> Iterator[Edit]:
    """Turn each list of several edges into one edge of a marker, whose operands are those edges.

    The marker is a power, `**`, because Yosys has no gates for that and so leaves it whole.
    """
    for control in _EVENTS.finditer(code):
        events = _EVENT.findall(control[1])
        if len(events) > 1 and not _EVENT.sub("", control[1]).strip():
            rising = [f"~({net})" if edge == "neg" else f"~(~({net}))" for edge, net in events]
            power = f"posedge (({rising[0]}) ** {{{', '.join(rising)}}})".replace("\n", " ")
            yield *control.span(1), power + "\n" * control[1].count("\n")
