"""Source rewriting for ordinary Verilog that Yosys's slang front end refuses or misreads.

No edit moves a line, so messages keep the user's line numbers.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

_NOT_CODE = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|\\\S+', re.DOTALL)
_WORD = r"[\w$`'?]+"
_INNERMOST_BRACKETS = re.compile(r"[(\[][^()\[\]]*[)\]]")
_ASSIGNMENT = re.compile(rf"(?P<target>\{{[^;=]*\}}|{_WORD})\s*(?P<operator><=|=)[^;]*")
_TOKEN = re.compile(rf"(?P<word>{_WORD}|;)(?P<goes_on>\s*else\b)?")
_NESTING = {"begin": 1, "case": 1, "casex": 1, "casez": 1, "end": -1, "endcase": -1, ";": 0}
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
    """Return `text` after `edits`, each a span of the original text and what takes its place.

    They are applied from the end of the text, so that the earlier spans stay where they are.
    """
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
    # Within brackets, `<=` compares, and a name is an index and no target.
    outer, blanked = code, 1
    while blanked:
        outer, blanked = _INNERMOST_BRACKETS.subn(lambda part: " " * len(part[0]), outer)
    for block in re.finditer(r"(?<![\w$`])initial(?![\w$])", code):
        start, end = block.end(), _end_of_statement(outer, block.end())
        found = [
            each for each in _ASSIGNMENT.finditer(outer, start, end) if each["operator"] == "<="
        ]
        targets = Counter(re.findall(_WORD, " ".join(each["target"] for each in found)))
        mentions = Counter(re.findall(_WORD, code[start:end]))
        # What is left of `mentions` are the uses of each name other than as such a target.
        if not targets.keys() & (mentions - targets):
            yield from ((*each.span("operator"), " =") for each in found)


def _end_of_statement(code: str, start: int) -> int:
    """Return where the statement at `start` ends, in `code` whose brackets are blanked.

    That is the first `;`, `end` or `endcase` outside every block, unless an `else` follows it.
    """
    nesting = 0
    for token in _TOKEN.finditer(code, start):
        if token["word"] in _NESTING:
            nesting += _NESTING[token["word"]]
            if not (nesting or token["goes_on"]):
                return token.end()
    return len(code)


def _event_lists(code: str) -> Iterator[Edit]:
    """Turn each list of several edges into one edge of a marker, whose operands are those edges.

    The marker is a power, `**`, because Yosys has no gates for that and so leaves it whole.

    Each edge is written as a signal that rises, and the exponent is their concatenation. The list's
    line breaks are put back after it.
    """
    for control in _EVENTS.finditer(code):
        events = _EVENT.findall(control[1])
        if len(events) > 1 and not _EVENT.sub("", control[1]).strip():
            rising = [f"~({net})" if edge == "neg" else f"~(~({net}))" for edge, net in events]
            power = f"posedge (({rising[0]}) ** {{{', '.join(rising)}}})".replace("\n", " ")
            yield *control.span(1), power + "\n" * control[1].count("\n")
