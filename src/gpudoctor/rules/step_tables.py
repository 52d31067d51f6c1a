"""The keys that a step in a rule file may have. Runs while the wheel is built."""

import re
from collections.abc import Mapping

from ..steps import SCOPES
from .model import Table

_PIP = {"index": str, "extra_index": str, "upgrade": bool, "reinstall": bool, "with": dict}
_VARIABLES: Mapping[str, type] = {
    "unset": list,
    "set": dict,
    "prepend": dict,
    "append": dict,
    "flags": dict,
    "drop": dict,
}
# The key that says what a step does, with its type and those of the keys that go with it.
ACTIONS: Mapping[str, Mapping[str, type]] = {
    **dict.fromkeys(_VARIABLES, _VARIABLES),
    "pip": {**_PIP, **dict.fromkeys(("pip", "replaces", "shares", "options"), list)},
    "conda": {"conda": list, "channel": str},
    **{
        key: {key: list}
        for key in ("remove", "apt", "dnf", "zypper", "pacman", "cmake", "groups", "delete")
    },
    **{key: {key: str} for key in ("folder", "restart", "reboot", "then")},
    **{key: {key: str, "to": str} for key in ("link", "move")},
    **{key: {key: str, "lines": list} for key in ("write", "add_to")},
    "limit": {"limit": dict},
    "run": {"run": str, "manager": str, "undo": str},
}
COMMON: Mapping[str, type] = {
    **dict.fromkeys(("scope", "otherwise"), str),
    **dict.fromkeys(("root", "manual", "host_only", "optional", "instead"), bool),
    "changes": list,
}
NEEDS = {"run": ("scope",), "move": ("to",), "write": ("lines",), "add_to": ("lines",)}
LIMITS = ("l", "n", "s", "v")
_VALUE = r"(?:[\w./:,+=@%-]|\{\{\w+(?:\|[\w./-]*)?\}\})+"


def fault_in(step: Table) -> str | None:
    """What is wrong with the values of a step whose keys and types are right."""
    if step.get("scope", SCOPES[0]) not in SCOPES:
        return f"scope must be one of {', '.join(SCOPES)}"
    if not step.get("limit", {}).keys() <= set(LIMITS):
        return f"a limit must be one of {', '.join(LIMITS)}"
    for key in step.keys() & {"run", "undo", "restart", "reboot"}:
        if not set(step[key].split()).isdisjoint(("sudo", "&&", "||", "|", ";", ">", ">>")):
            return f"{key} is one program, and no shell reads it; for sudo, give root = true"
    empty = (key for key, value in step.items() if value in ([], {}) and key != "replaces")
    return next((f"{key} is empty" for key in empty), None)


def from_first_format(command: str) -> Table | str:
    """The first format had only commands. Its forms for variables, pip and apt mean these steps."""
    program, *words = command.split() or [""]
    if program == "export" and words and all(re.fullmatch(rf"\w+={_VALUE}", w) for w in words):
        return {"set": dict(word.split("=", 1) for word in words)}
    if program == "unset" and words and all(word.isidentifier() for word in words):
        return {"unset": words}
    if (
        program == "{{pip_install}}"
        and words
        and all(re.fullmatch(rf"(?!-){_VALUE}", w) for w in words)
    ):
        return {"pip": words}
    if apt := re.fullmatch(rf"sudo apt(?:-get)? install -y((?: (?!-){_VALUE})+)", command):
        return {"apt": apt[1].split()}
    return command
