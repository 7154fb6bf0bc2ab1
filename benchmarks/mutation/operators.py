"""Makes the slips that people make in RTL, by editing its text."""

import random
import re
from itertools import combinations

_STATES = ("LOCKED", "DOUBT", "HUNT", "CONFIRM")
# Each pattern, with what may take the place of a match.
_COMMON = {
    r" \+ ": [" - "],
    r" - ": [" + "],
    r" < ": [" <= ", " > "],
    r" > ": [" >= ", " < "],
    r" >= ": [" > ", " < "],
}
_VERILOG = _COMMON | {
    r" == ": [" != ", " >= ", " <= "],
    r" != ": [" == ", " < ", " > "],
    r" (>=|>|<) ": [" == "],
    r" && ": [" || "],
    r" \|\| ": [" && "],
    r" && [^&;)]+": [""],
    r"!(?=\w)": [""],
    r"(?<=if \()[^()]+": ["1", "0", r"!(\g<0>)", r"(\g<0>) && sample", r"(\g<0>) && valid"],
    r"\w+ <= [^;()]+;": [";"],
    r"\b(valid|tick|clear)\b": ["1'b1", "sample"],
    r"\bsample\b": ["!sample"],
    r"(?<=decision = )[^;]+": [r"(\g<0>) && valid", r"(\g<0>) || sample", r"(\g<0>) && !rst"],
    rf"\b({'|'.join(_STATES)})\b(?!:)": _STATES,
}
_VHDL = _COMMON | {
    r" = ": [" /= "],
    r" = (?=\d)": [" >= ", " <= "],
    r" (>=|>|<) ": [" = ", " /= "],
    r" and ": [" or "],
    r" or ": [" and "],
    r" (and|or) \S+ \S+ \S+": [""],
    r"(?<=if )(?!rising).+(?= then)": ["true", "false", r"(\g<0>) and valid = '1'"],
    r"(?m)(?<=  )[\w.]+ <= .+;$": ["null;"],
    r"(?<=  )v\.\w+ := .+;": ["null;"],
    r"'0'": ["'1'"],
    r"'1'": ["'0'"],
    r'0"': ['1"'],
    r'"0': ['"1'],
    r"\b(valid|clear) = '1'": ["true", "sample = '1'"],
    r"(?<=decision <= )[\w.]+(?=;)": [r"\g<0> and valid", r"\g<0> or sample"],
}
_NUMBER = re.compile(r"(?<= )\d+(?=[ ;)])|(?<= -)\d+")


def mutations(subject):
    """Yield distinct texts in a seeded order: all with one edit, and then those with two."""
    generator, text = random.Random(subject.file), subject.text
    edits = sorted(set(_edits(subject)))
    generator.shuffle(edits)
    pairs = [pair for pair in combinations(sorted(edits), 2) if pair[0][1] <= pair[1][0]]
    generator.shuffle(pairs)
    seen = {text}
    for chosen in [*zip(edits), *pairs]:
        mutant = text
        for start, end, replacement in reversed(chosen):
            mutant = mutant[:start] + replacement + mutant[end:]
        if mutant not in seen:
            seen.add(mutant)
            yield mutant


def _edits(subject):
    """Yield each span of the statements with a replacement. Declarations stay as they are."""
    text = subject.text
    body = text.index("\nbegin\n" if subject.is_vhdl else "\n\n")
    for pattern, replacements in (_VHDL if subject.is_vhdl else _VERILOG).items():
        for match in re.compile(pattern).finditer(text, body):
            yield from ((*match.span(), match.expand(each)) for each in replacements)
    for match in _NUMBER.finditer(text, body):
        if not text[: match.start()].endswith("downto "):
            value = int(match[0])
            for other in (abs(value - 1), value + 1, value // 2, value * 2):
                yield *match.span(), str(other)
