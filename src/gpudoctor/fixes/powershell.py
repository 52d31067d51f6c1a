"""Fixes that were written for bash, put for PowerShell."""

import re
import shlex
from dataclasses import replace
from itertools import takewhile

from ..model import Finding, Fix, Report
from ..rules.template import AND_THEN

_UNIX_ONLY = re.compile(
    r"(?:^|[|&;] )(?:sudo|apt-get|dnf|ldconfig|ln|ls|rm|grep|sed|source|find|dmesg|lspci|ulimit"
    r"|chmod|which|for|if|mkdir|env|apt-mark|rpm|command|hash|df|free|getent|journalctl|ldd|uname"
    r"|strace|dkms|mokutil|head|tail|awk|systemctl)\b"
    r"|\$\(|/(?:dev|usr|etc|opt|proc|sys)/|^\w+=|^\(|\n"
)
_APPENDED = re.compile(r"\$\{(\w+):\+:\$\w+\}")
# For the steps of an && list. A cmdlet keeps $LASTEXITCODE, so after a failure it acts as "!" does.
CMDLETS = {
    "rm -r": "Remove-Item -Recurse",
    "rm": "Remove-Item",
    "cp": "Copy-Item",
    "! mv": "Move-Item -Force",
}
NO_FAILURE_YET = "$global:LASTEXITCODE = 0"
_EITHER = re.compile(r"\((.+) \|\| (.+)\)")
_APPEND_ONCE = re.compile(r"\(grep -qF (.+) \|\| printf '%s\\n' (.+) >> (.+)\)")
_QUOTED = re.compile(r"""(?:'[^']*'|"'")+|"[^"]*\"""")
_QUOTE_MARKS = re.compile("['\u2018-\u201b]")  # PowerShell takes curly quotes for straight ones


def in_powershell(report: Report) -> Report:
    return replace(report, findings=tuple(map(for_windows, report.findings)), shell="powershell")


def for_windows(finding: Finding) -> Finding:
    fixes = [_adapted(fix) for fix in finding.fixes]
    usable = tuple(filter(None, fixes))
    return replace(
        finding,
        fixes=usable or tuple(map(_first_steps, finding.fixes)),
        confirm=finding.confirm and translate(finding.confirm),
    )


def _adapted(fix: Fix) -> Fix | None:
    commands = tuple(filter(None, map(translate, fix.commands)))
    if len(commands) < len(fix.commands):
        return None
    summary = fix.summary.replace("your shell's profile", "the system settings")
    return Fix(summary, commands, fix.verify and translate(fix.verify))


def _first_steps(fix: Fix) -> Fix:
    """Such as installing a wheel, without the steps that put it on Linux's search paths."""
    return Fix(fix.summary, tuple(filter(None, takewhile(bool, map(translate, fix.commands)))))


def translate(command: str) -> str | None:
    """None for a command that only makes sense on Unix."""
    if AND_THEN in command:
        return _chain(command.split(AND_THEN))
    if _UNIX_ONLY.search(command):
        return None
    if command.startswith("unset "):
        names = ", ".join(f"Env:{name}" for name in command.split()[1:])
        return f"Remove-Item {names} -ErrorAction Ignore"
    if command.startswith("export "):
        return _assignments(command.removeprefix("export "))
    if re.search(r"[$`]|&&|\|\|", re.sub(r"'[^']*'", "", command)):
        return None
    command = _QUOTED.sub(lambda quoted: _literal("".join(shlex.split(quoted[0]))), command)
    return f"& {command}" if command.startswith("'") else command


def _chain(steps: list[str]) -> str | None:
    """Windows PowerShell has neither && nor ||."""
    first, *rest = translated = [_step(step) for step in steps]
    if first is None or None in translated:
        return None
    start = [NO_FAILURE_YET] if first.startswith(tuple(CMDLETS.values())) else []
    return "\n".join([*start, first, *(f"if ($LASTEXITCODE -eq 0) {{ {step} }}" for step in rest)])


def _step(step: str) -> str | None:
    for program, cmdlet in CMDLETS.items():
        if step.startswith(f"{program} "):
            return " ".join([cmdlet, *map(_literal, shlex.split(step.removeprefix(program)))])
    if append := _APPEND_ONCE.fullmatch(step):
        sought, lines, file = (list(map(_literal, shlex.split(part))) for part in append.groups())
        absent = f"-not (Select-String -SimpleMatch -Quiet {' '.join(sought)})"
        return f"if ({absent}) {{ Add-Content {file[0]} {', '.join(lines)} }}"
    if either := _EITHER.fullmatch(step):
        first, second = map(_step, either.groups())
        return first and second and f"{first}; if ($LASTEXITCODE) {{ {second} }}"
    return translate(step)


def _assignments(text: str) -> str | None:
    # What bash would leave as it is must not become a variable.
    if re.search(r"'[^']*\$[^']*'|\\[$`]", text):
        return None
    try:
        words = shlex.split(_APPENDED.sub(r":$\1", text), comments=True)
    except ValueError:
        return None
    settings = []
    for name, _, value in (word.partition("=") for word in words):
        if name.endswith("PATH"):  # a colon parts folders, unless it follows a drive's letter
            value = re.sub(r"(?<!^[A-Za-z])(?<!:[A-Za-z]):", ";", value).replace("/", "\\")
        pieces = enumerate(re.split(r"\$\{?(\w+)\}?", value))
        terms = [f"$env:{p}" if index % 2 else _literal(p) for index, p in pieces if p]
        settings.append(f"$env:{name} = {' + '.join(terms) or _literal('')}")
    return "; ".join(settings)


def _literal(text: str) -> str:
    return "'" + _QUOTE_MARKS.sub(lambda mark: mark[0] * 2, text) + "'"
