"""Steps as commands for Windows PowerShell, which has neither && nor ||."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from .. import steps
from ..model import Finding, Fix, Report
from ..steps import Operation, Step, Variable, pieces
from .plain_commands import on_windows

NO_FAILURE_YET = "$global:LASTEXITCODE = 0"
_QUOTE_MARKS = re.compile("['\u2018-\u201b]")  # PowerShell takes curly quotes for straight ones


def in_powershell(report: Report) -> Report:
    return replace(report, findings=tuple(map(for_windows, report.findings)), shell="powershell")


def for_windows(finding: Finding) -> Finding:
    """With no whole fix, the first steps stand, such as installing a wheel without those that
    put it on Linux's search paths."""
    fixes = [_first_steps(fix) for fix in finding.fixes]
    whole = [new for new, old in zip(fixes, finding.fixes, strict=True) if _is_whole(new, old)]
    confirm = finding.confirm and on_windows(finding.confirm, _literal)
    return replace(finding, fixes=tuple(whole or fixes), confirm=confirm)


def _is_whole(new: Fix, old: Fix) -> bool:
    return len(new.steps) == len(old.steps)


def _first_steps(fix: Fix) -> Fix:
    rendered = takewhile(bool, map(command, fix.steps))
    kept = tuple(
        replace(step, commands=(text or "",))
        for step, text in zip(fix.steps, rendered, strict=False)
    )
    return replace(
        fix,
        steps=kept,
        commands=tuple(step.commands[0] for step in kept),
        verify=fix.verify and on_windows(fix.verify, _literal),
        proven=False,
    )


def command(step: Step) -> str | None:
    """None for a step that only makes sense on Unix."""
    if step.root:
        return None
    if step.variables:
        lines = list(map(_line, step.variables))
        return None if None in lines else "; ".join(filter(None, lines))
    return _chain(step.operations)


def _chain(operations: Sequence[Operation]) -> str | None:
    lines = [line for operation in operations for line in _lines(operation)]
    if None in lines:
        return None
    first, *rest = filter(None, lines)
    # A cmdlet leaves $LASTEXITCODE as it was.
    is_program = isinstance(operations[0], steps.Program | steps.Shell)
    start = [NO_FAILURE_YET] if rest and not is_program else []
    return "\n".join([*start, first, *(f"if ($LASTEXITCODE -eq 0) {{ {each} }}" for each in rest)])


def _lines(operation: Operation) -> list[str | None]:
    if not isinstance(operation, steps.Attempt):
        return [_line(operation)]
    file, copy = _text(operation.path), _text(f"{operation.path}.gpudoctor")
    tested = f"{_line(operation.test)}; if ($LASTEXITCODE) {{ Move-Item -Force {copy} {file} }}"
    return [f"Copy-Item {file} {copy}", *map(_line, operation.edits), tested, f"Remove-Item {copy}"]


def _line(operation: Operation) -> str | None:
    match operation:
        case steps.Variable():
            return _assignment(operation)
        case steps.Shell(text):
            return on_windows(text, _literal)
        case steps.Program(output=str(output)):
            run, tidy = _line(replace(operation, output=None)), _line(steps.Delete((output,)))
            return run and f"{run}; if ($LASTEXITCODE) {{ {tidy} }}"
        case steps.Program(words, variables, otherwise):
            settings = list(map(_assignment, variables))
            fallback = f"; if ($LASTEXITCODE) {{ {_call(otherwise)} }}" if otherwise else ""
            whole = "; ".join([*filter(None, settings), _call(words)]) + fallback
            return None if None in settings else whole
        case steps.Append(path, lines, unless, None):
            absent = f"-not (Select-String -SimpleMatch -Quiet {_literal(unless)} {_text(path)})"
            added = ", ".join(map(_literal, ("", *lines)))
            return f"if ({absent}) {{ Add-Content {_text(path)} {added} }}"
        case steps.Delete(paths) if not any(map(_is_for_unix, paths)):
            return f"Remove-Item -Recurse -ErrorAction Ignore {', '.join(map(_text, paths))}"
    return None


def _assignment(variable: Variable) -> str | None:
    name, value = variable.name, variable.value
    if variable.action == "unset":
        return f"Remove-Item Env:{name} -ErrorAction Ignore"
    if _is_for_unix(value) or name.startswith(("LD_", "LIBRARY_PATH", "CPATH")):
        return None
    if variable.action == "drop":
        between = _literal(variable.separator.replace(":", ";"))
        kept = f"Where-Object {{ -not $_.Contains({_text(value)}) }}"
        return f"$env:{name} = ($env:{name} -split {between} | {kept}) -join {between}"
    if name.endswith("PATH"):  # a colon parts folders, unless it follows a drive's letter
        value = re.sub(r"(?<!^[A-Za-z])(?<!:[A-Za-z]):", ";", value).replace("/", "\\")
    whole = {
        "prepend": f"{value};${name}",
        "append": f"${{{name}}};{value}",
        "flags": f"${{{name}}} {value}",
    }.get(variable.action, value)
    return f"$env:{name} = {' + '.join(_terms(whole))}"


def _is_for_unix(path: str) -> bool:
    return bool(re.search(r"/(?:dev|usr|etc|opt|proc|sys|tmp)\b", path))


def _terms(text: str) -> list[str]:
    own = {"HOME": "$HOME", "PWD": "$PWD.Path"}
    terms = [
        own.get(each, f"$env:{each}") if is_name else _literal(each)
        for each, is_name in pieces(text)
    ]
    return terms or ["''"]


def _text(text: str) -> str:
    terms = _terms(text)
    return f"({' + '.join(terms)})" if terms[1:] else terms[0]


def _call(words: Sequence[str]) -> str:
    text = " ".join(w if re.fullmatch(r"[\w%+=:./-]+", w, re.A) else _literal(w) for w in words)
    return f"& {text}" if text.startswith("'") else text


def _literal(text: str) -> str:
    return "'" + _QUOTE_MARKS.sub(lambda mark: mark[0] * 2, text) + "'"
