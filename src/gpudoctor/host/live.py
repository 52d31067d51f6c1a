"""The machine that the doctor runs on."""

import os
import platform
import re
import sys
from collections.abc import Mapping
from dataclasses import asdict, replace

from ..model import Options
from ..privacy.secrets import mask
from .children import Account, run_child
from .files import FileHost
from .records import Launch
from .trust import Trust


class LiveHost(FileHost):
    _account: Account | None = None  # whom tools run as, when not as us

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._environment = os.environ if environment is None else environment
        self._trust: Trust | None = Trust(self._environment, [_working_folder()], None)

    def set_trust(self, options: Options) -> None:
        """With --deep, the user lets the project's programs run too."""
        folders = [options.project, self.system().cwd]
        self._trust = None if options.deep else Trust(self._environment, folders, options.python)

    def _locate(self, path: str, follow: bool = True) -> str:
        return path

    def _realpath(self, path: str) -> str:
        try:
            return _forward(os.path.realpath(path))
        except (OSError, ValueError):
            return path

    def _env(self, name: str) -> str | None:
        return self._environment.get(name)

    def _may_run(self, path: str) -> bool:
        return self._trust is None or self._trust.allows(path, self._record.copy())

    def _vet_name(self, program: str) -> None:
        if self._trust:
            self._trust.vet_name(program, self._record.copy())

    def _run(self, launch: Launch, *_key: str) -> dict[str, object]:
        if self._trust:
            self._trust.vet(launch, self._record.copy())
        merged = {**self._environment, "LC_ALL": "C", "LANGUAGE": None, **launch.env}
        environment = {name: value for name, value in merged.items() if value is not None}
        run = run_child(
            launch.argv, launch.timeout, environment, launch.files, self._account, launch.is_stuck
        )
        if launch.keep:
            lines = filter(re.compile(launch.keep).search, run.stdout.splitlines(keepends=True))
            run = replace(run, stdout="".join(lines))
        # Here, since a check may cut the output, and half of a secret cannot be recognised.
        return asdict(replace(run, stdout=mask(run.stdout), stderr=mask(run.stderr)))

    def _system(self) -> dict[str, object]:
        posix = os.name == "posix"
        return {
            "os": {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform),
            "machine": platform.machine(),
            "kernel": platform.release(),
            "uid": os.geteuid() if posix else None,
            "gids": sorted({os.getegid(), *os.getgroups()}) if posix else [],
            "cwd": _working_folder(),
            "own_prefix": _forward(sys.prefix) if sys.prefix != sys.base_prefix else None,
        }

    def _resources(self) -> dict[str, int]:
        import psutil

        affinity = getattr(os, "sched_getaffinity", None)
        cpus = len(affinity(0)) if affinity else psutil.cpu_count() or 1
        return {"cpus": cpus, "memory": psutil.virtual_memory().total}


def _working_folder() -> str | None:
    try:
        return _forward(os.getcwd())
    except OSError:
        return None


def _forward(path: str) -> str:
    return path.replace(os.sep, "/")
