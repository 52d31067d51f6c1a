"""Commands that a rule or a plugin gives as shell text. Nothing else in a fix is ever read back.

The format of rule files promises that sudo is dropped for root, and that a report for Windows
leaves out what only makes sense on Unix.
"""

import re
import shlex
from collections.abc import Callable

from ..steps import Shell, Step
from .quoting import open_quote

_SUDO = re.compile(r"(?:^|(?<=[|&;] )|(?<=&&\n)|(?<=\()|(?<=; do )|(?<=; then ))sudo (?!-)")
_UNIX_ONLY = re.compile(
    r"(?:^|[|&;] )(?:sudo|apt-get|dnf|ldconfig|ln|ls|rm|grep|sed|source|find|dmesg|lspci|ulimit"
    r"|chmod|which|for|if|mkdir|env|apt-mark|rpm|command|hash|df|free|getent|journalctl|ldd|uname"
    r"|strace|dkms|mokutil|head|tail|awk|systemctl|export|unset)\b"
    r"|\$\(|/(?:dev|usr|etc|opt|proc|sys)/|^\w+=|^\(|\n"
)
_QUOTED = re.compile(r"""(?:'[^']*'|"'")+|"[^"]*\"""")


def plain(command: str, kind: str = "command") -> Step:
    return Step(kind, (Shell(command),), root=without_sudo(command) != command, manual=True)


def without_sudo(command: str) -> str:
    return _SUDO.sub(lambda m: m[0] if open_quote(command[: m.start()]) else "", command)


def on_windows(command: str, quote: Callable[[str], str]) -> str | None:
    """It is kept if it calls a program that Windows has, with its quoted parts quoted anew."""
    unquoted = re.sub(r"'[^']*'", "", command)
    if _UNIX_ONLY.search(command) or re.search(r"[$`]|&&|\|\|", unquoted):
        return None
    command = _QUOTED.sub(lambda quoted: quote("".join(shlex.split(quoted[0]))), command)
    return f"& {command}" if command.startswith("'") else command
