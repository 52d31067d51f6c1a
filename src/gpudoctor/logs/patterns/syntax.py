"""Splits an RE2 pattern into tokens. Python's own parser is private and reads another dialect."""

import re
from functools import cache
from typing import NamedTuple

_TOKEN = r"""(?sx)
    (?P<quoted>  \\Q.*?(?:\\E|\Z) )
  | (?P<lacking> \(\?(?:[=!>\#(]|<[=!]|P=) | \\[1-9](?![0-7]) | (?:[*+?]|\{\d+,?\d*\})\+ )
  | (?P<edge>    \\[bBAz] | [\^$] | \(\?[imsU-]+\) )
  | (?P<open>    \((?:\?(?:P?<\w+>|[imsU-]*:))?(?!\?) )
  | (?P<close>   \) )
  | (?P<bar>     \| )
  | (?P<repeat>  (?:[*+?]|\{\d+,?\d*\})\?? )
  | (?P<space>   \ | \\[ s] )
  | (?P<set>     \. | \\[dDSwWC] | \\[pP](?:\{[^}]*\}|\w)
               | \[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\] )
  | (?P<char>    \\x\{[0-9a-fA-F]+\} | \\x[0-9a-fA-F]{2} | \\[0-7]{1,3} | \\[afnrtv]
               | \\[!-/:-@\[-`{-~] | [^\\(\[] )
  | (?P<unknown> \\?. )
"""
_CONTROLS = dict(zip("afnrtv", "\a\f\n\r\t\v", strict=True))


class Token(NamedTuple):
    kind: str  # the name of a group in _TOKEN
    text: str


def tokens_of(regex: str) -> list[Token]:
    tokens = []
    for match in re.finditer(_TOKEN, regex):
        kind, text = str(match.lastgroup), match[0]
        if kind == "lacking":
            raise ValueError(
                f"the pattern {regex!r} uses {text!r}: RE2 has no look-around, back-reference, "
                "atomic group or possessive repeat"
            )
        if kind == "unknown":
            raise ValueError(f"the pattern {regex!r} is not valid RE2 at {text!r}")
        if kind == "quoted":
            tokens += tokens_of(re.escape(text[2:].removesuffix("\\E")))
        else:
            tokens.append(Token(kind, text))
    return tokens


@cache
def named_groups(regex: str) -> list[tuple[int, str]]:
    """Each one's number and name. Alternatives may share a name, of which RE2 tells only one."""
    opened = (text for kind, text in tokens_of(regex) if kind == "open" and text[-1] != ":")
    numbered = enumerate(opened, 1)
    return [(number, text[text.index("<") + 1 : -1]) for number, text in numbered if text != "("]


def character_of(text: str) -> str:
    """The character that a `char` token stands for."""
    if len(text) == 1:
        return text
    if text[1] == "x":
        return chr(int(text[2:].strip("{}"), 16))
    if text[1].isdigit():
        return chr(int(text[1:], 8))
    return _CONTROLS.get(text[1], text[1])


def bounds_of(text: str) -> tuple[int, int | None]:
    """The fewest and the most repetitions that a `repeat` token allows."""
    if text[0] != "{":
        return int(text[0] == "+"), 1 if text[0] == "?" else None
    fewest, comma, most = text.strip("{}?").partition(",")
    return int(fewest), int(most or fewest) if most or not comma else None
