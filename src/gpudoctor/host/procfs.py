"""Who a running process is, from /proc and systemd. Its command line is never kept."""

import os
import posixpath
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from ..errors import InputError
from .base import TOOL_TIMEOUT
from .children import run_child

_PROPERTIES = "Id,LoadState,ActiveState,MainPID,DevicePolicy,DeviceAllow"
_CAP_DAC_OVERRIDE = 1 << 1


@dataclass(frozen=True)
class Credentials:
    uid: int
    gid: int
    groups: frozenset[int]  # with gid
    overrides_permissions: bool


@dataclass(frozen=True)
class Unit:
    name: str
    of_user: bool  # run by `systemctl --user`
    properties: Mapping[str, str]

    @property
    def main_pid(self) -> int:
        number = self.properties.get("MainPID", "")
        return int(number) if number.isdecimal() else 0


def read_entry(pid: int, name: str) -> str:
    try:
        with open(f"/proc/{pid}/{name}", "rb") as file:
            return os.fsdecode(file.read())
    except OSError as error:
        raise refusal(pid, error) from error


def refusal(pid: int, error: OSError) -> InputError:
    if isinstance(error, PermissionError):
        how = "this container lacks CAP_SYS_PTRACE" if os.geteuid() == 0 else "run it with sudo"
        return InputError(f"process {pid} may not be read by this user: {how}")
    return InputError(f"there is no process {pid}; it may have ended")


def read_status(pid: int) -> dict[str, str]:
    lines = (line.partition(":") for line in read_entry(pid, "status").split("\n"))
    status = {key: value.strip() for key, _, value in lines}
    if status.get("State", "").startswith(("Z", "X")):
        raise InputError(f"process {pid} has ended")
    if status.get("Kthread") == "1":
        raise InputError(f"process {pid} is a kernel thread")
    return status


def credentials_in(status: Mapping[str, str]) -> Credentials:
    uid, gid = (int(status[key].split()[1]) for key in ("Uid", "Gid"))
    groups = frozenset([gid, *map(int, status.get("Groups", "").split())])
    capable = int(status.get("CapEff", "0"), 16) & _CAP_DAC_OVERRIDE
    return Credentials(uid, gid, groups, bool(capable))


def read_environment(pid: int) -> dict[str, str] | None:
    """As it was at the start. None when the process wrote its title over it, as vLLM does."""
    text = read_entry(pid, "environ")
    if text and not re.match(r"[^\s=\0]+=", text):
        return None
    pairs = (entry.partition("=") for entry in reversed(text.split("\0")))
    return {name: value for name, equals, value in pairs if name and equals}


def find_service(name: str) -> Unit:
    """The system's unit of this name, or else the user's."""
    if not re.fullmatch(r"[\w:@\\][\w:@\\.-]{0,254}", name, re.ASCII):
        raise InputError(f"--service {name}: not the name of a systemd unit")
    units = [unit for of_user in (False, True) if (unit := _show(name, of_user))]
    if not units:
        raise InputError(f"--service {name}: systemd does not answer here; use --pid")
    loaded = [unit for unit in units if unit.properties.get("LoadState") != "not-found"]
    if not loaded:
        raise InputError(f"--service {name}: systemd has no such service")
    if running := next((unit for unit in loaded if unit.main_pid), None):
        return running
    state, flag = loaded[0].properties.get("ActiveState"), " --user" * loaded[0].of_user
    raise InputError(
        f"--service {name}: it has no running process ({state}); to see why, run "
        f"journalctl{flag} -u {name} -n 500 | gpudoctor explain -"
    )


def service_of(pid: int, parent: int) -> Unit | None:
    """A login shell also lives in some unit, so the process or its parent must be the main one."""
    with suppress(InputError):
        if found := re.search(r"^.*/([^/\s]+\.service)$", read_entry(pid, "cgroup"), re.MULTILINE):
            unit = _show(found[1], of_user="/user@" in posixpath.dirname(found[0]))
            if unit and unit.main_pid and unit.main_pid in (pid, parent):
                return unit
    return None


def _show(name: str, of_user: bool) -> Unit | None:
    tool = shutil.which("systemctl")
    if tool is None:
        return None
    argv = [tool, *["--user"] * of_user, "show", f"--property={_PROPERTIES}", "--", name]
    run = run_child(argv, TOOL_TIMEOUT, os.environ)
    properties: dict[str, str] = {}
    for key, _, value in (line.partition("=") for line in run.stdout.splitlines()):
        properties[key] = f"{properties[key]}\n{value}" if key in properties else value
    return Unit(properties["Id"], of_user, properties) if run.ok and "Id" in properties else None
