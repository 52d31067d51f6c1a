r"""Finds messages that a terminal, a mail program or a frame has broken over several rows."""

import itertools
import re
from collections.abc import Sequence

from .patterns.syntax import Token, tokens_of

_USUAL_WIDTHS = (60, 70, 72, 76, 78, 79, 80, 100, 120)
_TERMINALS = (80, 100, 120)
_NARROWEST, _NARROWEST_CUT, _WIDEST = 40, 56, 300
_AROUND = 3  # rows on each side that show the width
_STANDS_ALONE = (
    r"""(?x) \s* (?: [\[(<]\s*(?:\d|[A-Z]{3}) | [-*+$#]+\s | File\ " | Traceback | \d\d[-:/]\d\d"""
    r" | \d{4}-\d\d | [IWEF]\d{4}\s | (?i:error|warning|info|debug|note|hint|fatal)\b:"
    r" | [A-Z][\w.]*(?:Error|Warning|Exception): | [A-Z]{4,7}\s\d | \S+:\d+: "
    r" | (?:\d+\s)?\| | [\^~=-]{3} | \^$ | \S+\ =>\s )"
)
_BREAK = r"[\n\t]"


def glues_of(rows: Sequence[str], bodies: Sequence[str]) -> dict[int, str]:
    """For each row that seems to go on in the next one, what stood between them.

    `bodies` are the rows without their prefixes; a wrap may have come before or after those.
    The width must be a usual one, or be borne out by a frame or by a second full row.
    """
    glues: dict[int, str] = {}
    next_words = _next_words(bodies)
    for texts in (bodies,) if rows is bodies else (rows, bodies):
        spans = _full_rows(texts, rows, bodies, next_words)
        for index, (width, reach) in spans.items():
            body, following = bodies[index : index + 2]
            near = [spans[i] for i in (index - 1, index + 1) if i in spans]
            alike = [other for other, its in near if max(width, other) < min(reach, its)]
            cut = (width in alike and width >= _NARROWEST_CUT) or width in _TERMINALS
            like_the_last = index > 0 and bodies[index - 1][:8] == body[:8]  # which was not wrapped
            usual = any(width <= w < reach for w in _USUAL_WIDTHS) and not like_the_last
            plausible = alike or usual or texts[index].endswith("│")
            if (alike and cut) or (plausible and _reads_on(body, following, bool(alike))):
                glues[index] = min(_glue(body, following, cut), glues.get(index, " "))
    return glues


def may_continue(row: bytes, following: bytes) -> bool:
    """A far looser test than that of `glues_of`, for when to miss a wrap would be a leak."""
    start = following[:80].decode(errors="ignore")
    return len(row) >= _NARROWEST // 2 and bool(start) and not re.match(_STANDS_ALONE, start)


def _next_words(bodies: Sequence[str]) -> dict[int, int]:
    """For each row that the next one could continue, the length of that one's first word."""
    stands_alone = re.compile(_STANDS_ALONE).match
    pairs = enumerate(itertools.pairwise(map(str.lstrip, bodies)))
    return {
        index: len(following.split(None, 1)[0])
        for index, (body, following) in pairs
        if body and following and body[:4] != following[:4] and not stands_alone(following)
    }


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def _full_rows(
    texts: Sequence[str], rows: Sequence[str], bodies: Sequence[str], next_words: dict[int, int]
) -> dict[int, tuple[int, int]]:
    """Rows that one more word would make the widest around: their widths without and with it."""
    spans = {}
    widths = [len(text[:-1].rstrip() if text[-1:] == "│" else text) for text in texts]
    for index, next_word in next_words.items():
        width = widths[index]
        reach = width + 1 + next_word
        if texts[index].endswith("│"):
            room = len(texts[index]) - 2
        else:
            room = max(_NARROWEST, *widths[max(0, index - _AROUND) : index + _AROUND + 1])
        if reach <= room or width > _WIDEST:
            continue
        body, following = bodies[index : index + 2]
        indented = _indent(following) > _indent(body) + 1
        hangs = "▶" in rows[index] or "×" in rows[index]
        if hangs or not indented:
            spans[index] = width, reach
    return spans


def _reads_on(body: str, following: str, alike: bool) -> bool:
    """Whether the rows read as one sentence, as against two that each stand alone."""
    start = following.lstrip()
    return not (
        body.rstrip().endswith((".", "!", "?", ";"))
        or re.search(r", line \d+, in \S+$", body)
        or re.match(r"[A-Z][a-z]+ |[A-Za-z/][\w/+-]*(?:\[\d+\])?: |[\[{]", start)
        or (re.match(r"[A-Z]\w* ", start) and not alike)
    )


def _glue(body: str, following: str, cut: bool) -> str:
    indent, next_indent = _indent(body), _indent(following)
    if body.endswith(" ") or (next_indent == 1 and indent != 1):
        return " "
    return "" if cut or " " not in body.strip() or re.search(r"\w-$", body) else " "


def across_rows(regex: str) -> str:
    r"""The pattern, changed so that a row may end anywhere in its literal text.

    It is meant for rows with `\t` between them where they seem wrapped, and `\n` elsewhere.
    A wildcard crosses only the former, so it cannot tie unrelated rows together.
    """
    tokens = tokens_of(regex)
    solid = [token for token in tokens if token.kind in ("char", "space", "set")]
    edge = Token("edge", "")
    neighbours = zip([edge, *solid], [*solid[1:], edge], strict=False)
    parts = []
    for kind, text in tokens:
        if kind not in ("char", "space", "set"):
            parts.append(text)
            continue
        previous, following = next(neighbours)
        if kind == "space":
            wild = any(t.text == "." or t.text[:2] == "[^" for t in (previous, following))
            parts.append(r"[ \t]" if wild else r"[ \t\n]")
        elif kind == "char":
            parts.append(f"(?:{_BREAK}?{text})" if previous.kind == "char" else text)
        elif text in (r"\W", r"\D"):
            parts.append(rf"[^{text.lower()}\n]")
        else:
            parts.append(re.sub(r"^\[\^([\]-])?", _without_newline, text))
    return "".join(parts)


def _without_newline(start: re.Match[str]) -> str:
    return r"[^\n" + ("\\" + start[1] if start[1] else "")
