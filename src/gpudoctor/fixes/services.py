"""Steps that reach the inspected process: a service gets its variables from a drop-in."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from ..host.base import Host
from ..host.records import Process
from ..model import Finding, Fix
from ..steps import (
    JoinGroups,
    Limit,
    MakeFolder,
    Program,
    Step,
    Write,
    literal,
    pieces,
    value_after,
)
from .bash import with_steps

_LIMITS = {"l": "LimitMEMLOCK", "n": "LimitNOFILE", "s": "LimitSTACK", "v": "LimitAS"}


def for_process(finding: Finding, host: Host) -> Finding:
    process = host.process()
    if process and process.contained:
        finding = replace(finding, system=None)  # the user's shell is outside that container
    # A package's rule could name any variable, and only the doctor's own may be read.
    if process is None or finding.supplier:
        return finding
    # Commands get typed in the user's shell, whoever the process runs as.
    sudo = host.shell().system().uid != 0
    fixes = (_adapted(fix, finding.id, process, host) for fix in finding.fixes)
    return replace(finding, fixes=tuple(with_steps(fix, fix.steps, sudo) for fix in fixes))


def _adapted(fix: Fix, rule: str, process: Process, host: Host) -> Fix:
    kept: list[Step] = []
    settings: list[str] = []
    variables: dict[str, str | None] = {}
    summary = f"{fix.summary}. For {process.service}, with a drop-in"
    for step in fix.steps:
        first = step.operations[0]
        if process.service and step.variables:
            _settle(step, variables, host)
        elif process.service and isinstance(first, Limit):
            settings.append(
                f"{_LIMITS[first.letter]}={first.value.replace('unlimited', 'infinity')}"
            )
        elif isinstance(first, JoinGroups) and process.service and not process.user_service:
            settings.append(f"SupplementaryGroups={' '.join(first.groups)}")
            summary = f"Have {process.service} join {' and '.join(first.groups)}, with a drop-in"
        elif isinstance(first, JoinGroups):
            kept.append(replace(step, operations=(replace(first, user=process.user),)))
        elif step.kind in ("variable", "limit"):
            kept.append(replace(step, scope="shell", manual=True))
        else:
            kept.append(step)
    if settings or variables:
        verify = f"gpudoctor check --service {shlex.quote(process.service or '')}"
        steps = (
            *(s for s in kept if not s.is_afterthought),
            *drop_in(process, rule, settings, variables),
        )
        verify = f"{'sudo ' * (not process.user_service)}{verify}"
        return replace(fix, summary=summary, steps=steps, verify=verify, proven=False)
    if any(step.kind in ("variable", "limit") for step in kept):
        summary = f"{fix.summary}. Do that where it is started, and restart {process.name}"
        return replace(fix, summary=summary, steps=tuple(kept), verify=None, proven=False)
    return replace(fix, steps=tuple(kept))


def _settle(step: Step, variables: dict[str, str | None], host: Host) -> None:
    """systemd expands no variables, so they get the values that the process has."""
    for variable in step.variables:
        names = [name for name, is_name in pieces(variable.value) if is_name]
        names += [variable.name] if variable.action not in ("set", "unset") else []
        now = {
            name: (variables[name] if name in variables else host.hint(name)) or ""
            for name in names
        }
        variables[variable.name] = value_after(variable, now)


def drop_in(
    process: Process,
    name: str,
    settings: Sequence[str],
    variables: dict[str, str | None] | None = None,
) -> tuple[Step, ...]:
    """The steps that add these lines and variables to its unit, and restart it.

    The last drop-in by name wins, and any EnvironmentFile= overrides every Environment=. So
    this one sorts after override.conf, and repeats its variables in a file.
    """
    root = not process.user_service
    base = "/etc/systemd/system" if root else "$HOME/.config/systemd/user"
    control = ("systemctl",) if root else ("systemctl", "--user")
    folder, stem = f"{process.service}.d", f"zz-gpudoctor-{name}"
    values = {key: _escaped(value) for key, value in (variables or {}).items() if value is not None}
    unit = ["[Service]", *settings]
    if unset := [key for key in variables or {} if key not in values]:
        unit.append(f"UnsetEnvironment={' '.join(unset)}")
    for key, value in values.items():
        unit.append(f'Environment="{key}={value}"'.replace("\n", "\\n").replace("%", "%%"))
    files = {"conf": unit}
    if values:
        unit.append(f"EnvironmentFile=-{base.replace('$HOME', '%h')}/{folder}/{stem}.env")
        files["env"] = [f'{key}="{value}"' for key, value in values.items()]
    path = f"{base}/{literal(folder)}"
    writes = (Write(f"{path}/{stem}.{suffix}", tuple(lines)) for suffix, lines in files.items())
    written = Step(
        "drop-in", (MakeFolder(path), *writes), "system" if root else "user", root, host_only=True
    )
    restart = (
        Program((*control, "daemon-reload")),
        Program((*control, "restart", process.service or "")),
    )
    return written, replace(written, kind="restart", operations=restart, manual=True)


def _escaped(value: str) -> str:
    return value.replace("\\", "\\\\").replace('"', '\\"')
