"""Filling values into a rule's text and commands. A value never becomes shell syntax."""

import re
import shlex
from collections.abc import Callable, Iterator

from ..errors import Unknown
from ..model import Value

Lookup = Callable[[str], Value | None]

# Joins the steps of a command that must stop at the first failure, even when it is pasted.
AND_THEN = " &&\n"

_PLACEHOLDER = re.compile(r"\{\{(\w+)(?:\|([^{}]*))?\}\}")
_OPTIONAL = re.compile(r"\{\?(.*?)\?\}", re.DOTALL)
_SUDO = re.compile(r"(?:^|(?<=[|&;] )|(?<=&&\n)|(?<=\()|(?<=; do )|(?<=; then ))sudo (?!-)")


def fill(template: str, get: Lookup, known: Lookup, shell: bool = False) -> str:
    """Raises Unknown for a missing value. `get` may assume a default; `known` may not."""

    def keep_if_known(optional: re.Match[str]) -> str:
        needed = required_names(optional[1])
        return optional[1] if all(known(name) is not None for name in needed) else ""

    text = _OPTIONAL.sub(keep_if_known, template)
    filled = ""
    position = 0
    for match in _PLACEHOLDER.finditer(text):
        name, fallback = match.groups()
        filled += text[position : match.start()]
        position = match.end()
        value = get(name) if fallback is None else known(name)
        if value is None:
            if fallback is None:
                raise Unknown(f"{name} is not known")
            filled += fallback
        else:
            words = (value,) if isinstance(value, str) else value
            filled += _quoted(words, _open_quote(filled)) if shell else " ".join(words)
    return filled + text[position:]


def outline(template: str, known: Lookup = lambda _name: None) -> str:
    """Prose on one line, in which an unknown value shows as its name."""

    def get(name: str) -> Value:
        value = known(name)
        return f"<{name}>" if value is None else value

    return fill(" ".join(template.split()), get, known)


def names(template: str) -> Iterator[str]:
    return (match[1] for match in _PLACEHOLDER.finditer(template))


def required_names(template: str) -> Iterator[str]:
    matches = _PLACEHOLDER.finditer(_OPTIONAL.sub("", template))
    return (match[1] for match in matches if match[2] is None)


def without_sudo(command: str) -> str:
    return _SUDO.sub(lambda m: m[0] if _open_quote(command[: m.start()]) else "", command)


def _quoted(words: tuple[str, ...], quote: str) -> str:
    text = " ".join(words)
    if quote == "'":
        return text.replace("'", "'\\''")
    if quote == '"':
        # An interactive shell expands ! even inside double quotes.
        return re.sub(r'([\\"$`])', r"\\\1", text).replace("!", "\"'!'\"")
    return shlex.join(words)


def _open_quote(command: str) -> str:
    """The quote that is open at the end of `command`. Inside $( ) quoting starts afresh."""
    stack = [""]
    for token in re.finditer(r"\\['\"\\$]?|\$\(|['\")]", command):
        mark = token[0]
        if stack[-1] == "'":
            stack[-1] = "" if mark.endswith("'") else "'"
        elif mark == "$(":
            stack.append("")
        elif mark == ")" and not stack[-1] and len(stack) > 1:
            stack.pop()
        elif mark == '"':
            stack[-1] = "" if stack[-1] else '"'
        elif mark == "'" and not stack[-1]:
            stack[-1] = "'"
    return stack[-1]
