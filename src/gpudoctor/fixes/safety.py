"""Which commands of a fix a script or a Dockerfile may run. Whatever is not listed here is left
for the user to run, so a new command, or one from a user's rule file, starts out as a comment."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..model import Finding, Fix, InspectedSystem
from ..privacy.secrets import MASK
from .shell_words import simple_commands

# The places in which a command may run. In "unseen" the doctor did not look at the system.
_HOSTS = frozenset({"bare-metal", "wsl"})
_LINUX = _HOSTS | {"container", "image"}
_SEEN = _LINUX | {"windows", "macos"}
_SHELLS = _SEEN - {"image"}
_ANYWHERE = _SEEN | {"unseen"}

_PYTHON = r"\S*python[\d.]*(?:\.exe)?"
_PIP = rf"(?:{_PYTHON} -m pip|uv pip)"
_FETCH = rf"{_PIP} (?:install|wheel) .*|uv (?:add|sync --project \S+ --inexact)\b.*"
_REMOVE = rf"{_PIP} uninstall .*|uv remove .*|(?:conda|mamba|micromamba) remove .*"
# A new driver stops the loaded one from working until a reboot.
_NO_DRIVER = (
    r"(?!.*(?:nvidia-(?:driver|open|utils|l4t|jetpack)|cuda-drivers|-dkms|fabric.?manager))"
)
_NOT_FOR_HOSTS = r"(?!.*(?:linux-(?:headers|modules)|kernel-|dkms|nvidia-(?:container|modprobe)))"
# With other options, these may remove what is in the way.
_INSTALLS = (
    ("apt", r"apt-get install(?: -y| --reinstall| --no-install-recommends)*(?!.* -)"),
    ("dnf", r"dnf install -y(?!.* -)"),
    ("zypper", r"zypper install -y(?!.* -)"),
    ("pacman", r"pacman -S --needed(?!.* -)"),
)
_READS = re.compile(
    r"(?:echo|printf|cat|ls|grep|tr|cut|paste|head|tail|dirname|realpath|uname|id|mktemp|cd|\["
    r"|command -v|(?:/sbin/)?ldconfig -p|dpkg -S|gcc -dumpversion|ip route show|asdf where"
    r"|rocm-sdk path|hipconfig|\. /etc/os-release)(?: [^<>]*)?"
    r"|find(?!.* -(?:delete|exec|ok|fls|fprint)) [^<>]*|sed s([/#]).*\1.*\1g?(?: /tmp/\S+)?"
    r"|awk (?:/[^/]*/\0)?\{print\0\$\w+(?:;\0exit)?\}(?: /proc/\w+)?"
    rf"|{_PYTHON} -c import\0(?!.*\b(?:os|subprocess|shutil|ctypes|eval|exec|__import__)\b)"
    r"[\w.,\0]+;\0print\([^;\n]*\)"
)


class _Safe(NamedTuple):
    pattern: str
    places: frozenset[str]
    package_manager: str | None = None


_CHANGES = (
    _Safe(r"(?:export|unset) .*|", _ANYWHERE),
    _Safe(r"(?:source|\.) \S*/(?:setvars|oneapi-vars)\.sh", _LINUX),
    _Safe(r"ulimit -\w \w+|hash -r", _SHELLS),
    # The Python environment
    _Safe(rf"(?!.* \.(?: |/|$))(?:{_FETCH})|{_REMOVE}|rm -r gpudoctor-wheels", _SEEN),
    _Safe(r"(?:conda|mamba|micromamba) install .*", _SEEN),
    _Safe(r"ln -s(?:f(?= \S+ lib\w+\.so$))? \S+ \S+|mkdir -p \S+", _SEEN),
    # The project and the user's caches
    _Safe(rf"{_FETCH}|cmake (?!-[EP]\b|--install).*|asdf (?:plugin add|install|set) .*", _SHELLS),
    _Safe(r"(?:echo|printf) [^<>]* >> \S*(?:bazelrc(?:\.user)?|pyproject\.toml)", _SHELLS),
    _Safe(
        r"uv lock --project \S+|(?:cp \S+|rm|! mv) \S*/pyproject\.toml\.gpudoctor(?: \S+)?", _SHELLS
    ),
    _Safe(r"sed -i /\S+/a\0\S+ \S*pyproject\.toml", _SHELLS),
    _Safe(r"rm -r?f?(?: \S*/(?:CMakeCache\.txt|CMakeFiles|install/[0-9a-f]{32}))+", _SHELLS),
    _Safe(
        r"rm -rf?(?: ~/\.(?:cache/\w+|triton/cache|cupy/kernel_cache)| /tmp/torchind\S+)+", _SHELLS
    ),
    # System packages and their repositories
    *(_Safe(rf"{run}{_NO_DRIVER}{_NOT_FOR_HOSTS} .*", _LINUX, tool) for tool, run in _INSTALLS),
    *(_Safe(rf"{run}{_NO_DRIVER} .*", _HOSTS, tool) for tool, run in _INSTALLS),
    _Safe(r"apt-get update.*|add-apt-repository -y ppa:\S+|tee /etc/apt/\S+", _LINUX, "apt"),
    _Safe(r"(?:curl -fsSLo|dpkg -i|gpg .*-o \S+) /tmp/[\w.-]+(?: https:\S+)?", _LINUX, "apt"),
    _Safe(r"cp /var/\S+-keyring\.gpg /usr/share/keyrings/", _LINUX, "apt"),
    _Safe(r"(?:tee|curl -fsSLo) /etc/yum\.repos\.d/\S+(?: https:\S+)?", _LINUX, "dnf"),
    _Safe(r"zypper (?:addrepo .*|--gpg-auto-import-keys refresh)", _LINUX, "zypper"),
    _Safe(r"ldconfig(?: /\S+)*|tee /etc/ld\.so\.conf\.d/\S+", _LINUX),
    # The host
    _Safe(r"usermod -aG \S+ \S+|tee \S*systemd/\S+\.d/zz-gpudoctor-\S+", _HOSTS),
    _Safe(
        r"systemctl (?:--user )?daemon-reload|systemctl (?:start|enable(?: --now)?) nvidia-.*",
        _HOSTS,
    ),
    _Safe(r"nvidia-ctk (?:cdi generate|runtime configure) .*", _HOSTS),
    _Safe(r"modprobe \w[\w-]*|nvidia-modprobe .*|dkms autoinstall.*", frozenset({"bare-metal"})),
)
# These only put the steps before them into effect, so those steps are harmless without them.
_LAST_STEPS = re.compile(r"systemctl (?:--user )?restart .*|reboot|newgrp \S+|exec .*")
_BLANK = re.compile(
    rf"<[A-Za-z][\w -]*>|/path/to/|{MASK}|\s\.\.\.(?!\S)|\s[A-Z]+(?:-[A-Z]+)+(?!\S)|(?i:\byour[_-])"
)
_ASSUMED_SYSTEM = re.compile(r"\(assuming [^)]*(?:Ubuntu|release \d)")


class Verdict(NamedTuple):
    runs: int  # how many of the first commands may run
    obstacle: str | None = None  # why none may


def judge(finding: Finding, fix: Fix, in_image: bool = False) -> Verdict:
    """A fix runs whole or not at all, but for a restart at its end."""
    if obstacle := _obstacle(finding, fix):
        return Verdict(0, obstacle)
    steps = [simple_commands(command) for command in fix.commands]
    while steps and not in_image and all(map(_LAST_STEPS.fullmatch, steps[-1])):
        steps.pop()
    commands = [command for step in steps for command in step]
    system = finding.system
    place = _place(system, in_image)
    changes = [command for command in commands if not _READS.fullmatch(command)]
    if fix.commands and not steps:
        return Verdict(0, "it interrupts running programs")
    # A search that finds nothing would also end the script.
    if not changes and any(in_image or not each.startswith("echo ") for each in commands):
        return Verdict(0, "it changes nothing")
    for command in changes:
        if obstacle := _unsafe(command, place, system):
            return Verdict(0, obstacle)
    if not _replaces_what_it_removes(changes):
        return Verdict(0, "it removes a package with no replacement at hand")
    return Verdict(len(steps))


def guarded(command: str) -> str:
    """apt would otherwise remove whatever conflicts with the new packages."""
    return command.replace("apt-get install ", "apt-get install --no-remove ")


def _obstacle(finding: Finding, fix: Fix) -> str | None:
    text = "\n".join(fix.commands)
    if finding.shipped:
        return "it is not from the doctor itself"
    if not finding.certain:
        return "this is only a candidate"
    if finding.severity == "info":
        return "nothing is broken"
    if finding.kind != "cause":
        return "this is not a root cause in the environment"
    if _BLANK.search(text) or not re.sub(r"[\n\t]", "", text).isprintable():
        return "it needs editing first"
    if _ASSUMED_SYSTEM.search(fix.summary):
        return "the distribution is only assumed"
    return None


def _place(system: InspectedSystem | None, in_image: bool) -> str:
    if system is None:
        return "unseen"
    if system.os != "linux":
        return "unseen" if in_image else system.os
    # A script would run beside a mounted file system, and not in it.
    return "image" if in_image else system.platform or "unseen"


def _unsafe(command: str, place: str, system: InspectedSystem | None) -> str | None:
    known = [safe for safe in _CHANGES if re.fullmatch(safe.pattern, command)]
    managers = (None, system and system.package_manager)
    if any(place in safe.places and safe.package_manager in managers for safe in known):
        return None
    if not known:
        return "it is not known to be safe"
    if place == "unseen":
        return "the doctor did not see the system that it would run on"
    return "it has no use in an image" if place == "image" else "it is for another kind of system"


def _replaces_what_it_removes(commands: Sequence[str]) -> bool:
    fetches = [index for index, command in enumerate(commands) if re.fullmatch(_FETCH, command)]
    removals = [index for index, command in enumerate(commands) if re.fullmatch(_REMOVE, command)]
    return not removals or (
        bool(fetches) and fetches[0] < removals[0] and removals[-1] < fetches[-1]
    )
