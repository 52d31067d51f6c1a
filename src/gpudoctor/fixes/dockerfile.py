"""Fixes that were written for a shell, put as lines of a Dockerfile."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import replace

from ..model import Finding
from ..rules.template import AND_THEN, without_sudo

_OUTSIDE_AN_IMAGE = re.compile(
    r"(?:^|[;&|] )(?:docker|podman|kubectl|systemctl|journalctl|reboot|modprobe|dkms|mokutil|mount"
    r"|sysctl|usermod|newgrp|dmesg|ulimit|exec|wsl|srun|sinfo|scontrol|slurmd|dcgmi|rocminfo"
    r"|(?:nvidia|rocm|amd)-smi|nvidia-(?:ctk|modprobe|cuda-mps-control))\b"
)
_VALUE = r"""(?:'[^'\n]*'|"(?:\\.|[^"\\\n])*"|[^\s"';&|<>()\\])*"""
_EXPORT = re.compile(rf"export((?: \w+={_VALUE})+)")
# The builder runs no command for ENV, and has no shell's variables.
_NEEDS_A_SHELL = re.compile(r"\$\(|`|[=:]~|\$\{?(?:HOME|PWD|USER)\b")
_FOUND_FOLDER = re.compile(r"([A-Z_]+)=\$\(.*\)")


def for_image(finding: Finding) -> Finding:
    fixes = (replace(f, dockerfile=f.dockerfile or as_lines(f.commands)) for f in finding.fixes)
    return replace(finding, fixes=tuple(fixes))


def as_lines(commands: Sequence[str]) -> tuple[str, ...]:
    """Nothing, for commands that act on a host or a running container."""
    commands = [step for command in commands for step in command.split(AND_THEN)]
    plain = [without_sudo(command) for command in commands]
    if any(map(_OUTSIDE_AN_IMAGE.search, plain)):
        return ()
    lines = ["# As root:"] if plain != list(commands) else []
    waiting: list[str] = []
    links: dict[str, str] = {}
    for command in plain:
        for name, link in links.items():
            command = re.sub(rf"\${name}\b|\$\{{{name}\}}", link, command)
        export = _EXPORT.fullmatch(command)
        if export and not _NEEDS_A_SHELL.search(command):
            lines += [*_run(waiting), f"ENV{export[1]}"]
            waiting = []
        elif (found := _FOUND_FOLDER.fullmatch(command)) and _is_exported(found[1], plain):
            # ENV cannot take a command's output, but it can name a link to that folder.
            # Without its paths, so that a redacted snapshot gives the same name.
            words = " ".join(word for word in command.split() if "/" not in word)
            links[found[1]] = f"/opt/{found[1].lower()}-{zlib.crc32(words.encode()):08x}"
            waiting += [command, f'ln -sfn "${found[1]}" {links[found[1]]}']
        elif re.fullmatch(r"unset(?: \w+)+", command):
            lines.append(f"# Remove the ENV or ARG that sets {command.removeprefix('unset ')}.")
        elif command.startswith(("export ", "source ", ". ")) and "\n" not in command:
            command = re.sub("^source ", ". ", command)
            lines.append(f"# Start each RUN that needs it with: {command} &&")
            waiting += [command] if command is not plain[-1] and len(plain) > 1 else []
        else:
            waiting.append(command)
    return (*lines, *_run(waiting))


def _is_exported(name: str, commands: Sequence[str]) -> bool:
    return any(each.startswith("export ") and f"${name}/" in each for each in commands)


def _run(commands: Sequence[str]) -> list[str]:
    if any("\n" in command for command in commands):
        return ["\n".join(["RUN <<'GPUDOCTOR'", "set -e", *commands, "GPUDOCTOR"])]
    # A comment, a ; or a || would reach into the commands after it.
    if any(re.search(r" #|;|\|\|", command) for command in commands[:-1]):
        commands = [f"{{ {re.sub(r'  +# .*', '', command)}; }}" for command in commands]
    return ["RUN " + " \\\n && ".join(commands)] if commands else []
