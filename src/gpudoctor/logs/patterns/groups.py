"""Joins the patterns that start alike at length, so that a single search rules them all out.

Rules for an API's error numbers share all their literals, and differ only in their last digits.
"""

from collections.abc import Iterator, Sequence

from ..model import Pattern
from .syntax import Token, tokens_of

_SHARED = 80  # characters
_FEWEST = 4


def groups_of(patterns: Sequence[Pattern]) -> dict[Pattern, list[Pattern]]:
    """Each key matches wherever one of its members does."""
    alike: dict[tuple[str, tuple[str, ...]], list[Pattern]] = {}
    for pattern in patterns:
        if len(pattern.regex) > _SHARED:
            alike.setdefault((pattern.regex[:_SHARED], pattern.anchors), []).append(pattern)
    groups = {}
    for (_, anchors), members in alike.items():
        lead = (
            _shared_start([pattern.regex for pattern in members])
            if len(members) >= _FEWEST
            else None
        )
        if not lead:
            continue
        tails = {p: tokens_of(p.regex[len(lead) :]) for p in members}
        tails = {pattern: tail for pattern, tail in tails.items() if _only_follows(tail)}
        if len(tails) >= _FEWEST:
            endings = "|".join(map(_unnamed, tails.values()))
            groups[Pattern(f"{lead}(?:{endings})", anchors)] = list(tails)
    return groups


def _shared_start(regexes: list[str]) -> str:
    """In whole items, and nothing if it holds an alternative."""
    first, last, lead = min(regexes), max(regexes), ""
    for item in _items(tokens_of(first)):
        longer = lead + "".join(token.text for token in item)
        if item[0].kind == "bar":
            return ""
        if not (first.startswith(longer) and last.startswith(longer)):
            break
        lead = longer
    return lead


def _only_follows(tail: list[Token]) -> bool:
    """As against repeating the start, being an alternative to it, or setting flags."""
    firsts = [item[0] for item in _items(tail)]
    if firsts and firsts[0].kind == "repeat":
        return False
    return not any(kind == "bar" or (kind == "edge" and text[0] == "(") for kind, text in firsts)


def _items(tokens: list[Token]) -> Iterator[list[Token]]:
    """Whole groups, and the tokens between them."""
    start = depth = 0
    for end, token in enumerate(tokens, 1):
        depth += (token.kind == "open") - (token.kind == "close")
        if not depth:
            yield tokens[start:end]
            start = end


def _unnamed(tokens: list[Token]) -> str:
    return "".join("(" if kind == "open" and "<" in text else text for kind, text in tokens)
