"""Fixes that were written for a shell, put so that they reach the inspected process."""

import re
import shlex
from collections.abc import Callable
from dataclasses import replace

from ..host.base import Host
from ..host.records import Process
from ..model import Finding, Fix
from ..rules.template import without_sudo

_JOIN_GROUPS = re.compile(r'(?:sudo )?usermod -aG (\S+) ("\$USER"|"\$\(id -un\)")')
_PIECE = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^'"\s\\]+|\s+""", re.DOTALL)
_REFERENCE = re.compile(r"\\(.)|\$\{(\w+):\+:\$\w+\}|\$\{(\w+)(?::-)?\}|\$(\w+)")
_LOGIN = re.compile(r",? (?:and|then) log (?:in again|out and (?:back )?in(?: again)?)")


def for_process(finding: Finding, host: Host) -> Finding:
    process = host.process()
    if process and process.contained:
        finding = replace(finding, system=None)  # the user's shell is outside that container
    # A package's rule could name any variable, and only the doctor's own may be read.
    if process is None or finding.supplier:
        return finding
    fixes = [_adapted(fix, finding.id, process, host) for fix in finding.fixes]
    # Commands get typed in the user's shell, whoever the process runs as.
    if host.shell().system().uid == 0:
        fixes = [
            Fix(
                f.summary, tuple(map(without_sudo, f.commands)), f.verify and without_sudo(f.verify)
            )
            for f in fixes
        ]
    return replace(finding, fixes=tuple(fixes))


def _adapted(fix: Fix, rule: str, process: Process, host: Host) -> Fix:
    variables: dict[str, str] = {}
    kept, settings = [], []
    for command in fix.commands:
        lines = _settings(command, process, lambda name: variables.get(name) or host.hint(name))
        if lines is None:
            joined = _JOIN_GROUPS.match(command)
            kept.append(
                command.replace(joined[2], shlex.quote(process.user)) if joined else command
            )
        else:
            settings += lines
            variables.update(v.partition("=")[::2] for key, v in lines if key == "Environment")
    if settings:
        written = [
            f'{k}="{_escaped(v)}"' if k == "Environment" else f"{k}={v}" for k, v in settings
        ]
        summary = f"{_LOGIN.sub('', fix.summary)}. For {process.service}, with a drop-in"
        verify = f"gpudoctor check --service {shlex.quote(process.service or '')}"
        commands = (*kept, *process.drop_in(rule, written))
        return Fix(summary, commands, f"{'sudo ' * (not process.user_service)}{verify}")
    if any(command.startswith(("export ", "unset ", "ulimit ")) for command in kept):
        where = f"in the unit {process.service}" if process.service else "where it is started"
        return Fix(f"{fix.summary}. Do that {where}, and restart {process.name}", tuple(kept))
    return replace(fix, commands=tuple(kept))


def _settings(
    command: str, process: Process, get: Callable[[str], str | None]
) -> list[tuple[str, str]] | None:
    """The keys and values of a unit that do what this command does for a shell."""
    if process.service is None:
        return None
    if (joined := _JOIN_GROUPS.fullmatch(command)) and not process.user_service:
        return [("SupplementaryGroups", joined[1].replace(",", " "))]
    if command == "ulimit -l unlimited":
        return [("LimitMEMLOCK", "infinity")]
    if re.fullmatch(r"unset(?: \w+)+", command):
        return [("UnsetEnvironment", command.removeprefix("unset "))]
    if filtered := re.fullmatch(r'export (\w+)="\$\(echo "\$\1" .*grep -v (\w+) \|.*\)"', command):
        folders = [f for f in (get(filtered[1]) or "").split(":") if filtered[2] not in f]
        return [("Environment", f"{filtered[1]}={':'.join(folders)}")]
    if command.startswith("export ") and not re.search(r"\$\(|`|&&|;| ~|=~", command):
        words = _words(command, get)[1:]
        if all(re.match(r"\w+=", word) for word in words):
            return [("Environment", word) for word in words]
    return None


def _words(command: str, get: Callable[[str], str | None]) -> list[str]:
    """systemd expands no variables, so they get the values that the process has."""

    def expand(match: re.Match[str]) -> str:
        escaped, appended, braced, plain = match.groups()
        value = escaped or get(appended or braced or plain) or ""
        return f":{value}" if appended and value else value

    words = [""]
    for piece in _PIECE.findall(command):
        if piece.isspace():
            words.append("")
        elif piece.startswith("'"):
            words[-1] += piece[1:-1]
        else:
            words[-1] += _REFERENCE.sub(expand, piece[1:-1] if piece.startswith('"') else piece)
    return words


def _escaped(value: str) -> str:
    for plain, escaped in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("%", "%%")):
        value = value.replace(plain, escaped)
    return value
