"""Steps as lines of a Dockerfile."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..model import Finding
from ..steps import Shell, Step, Variable, pieces
from . import bash

_ONLY_IN_A_SHELL = ("HOME", "PWD", "USER")


def for_image(finding: Finding) -> Finding:
    fixes = (replace(f, dockerfile=f.dockerfile or as_lines(f.steps)) for f in finding.fixes)
    return replace(finding, fixes=tuple(fixes))


def as_lines(steps: Sequence[Step]) -> tuple[str, ...]:
    """Nothing, if a step acts on a host or a running container, or if its effect is not known."""
    steps = [step for step in steps if step.kind != "follow-up"]
    if any(step.scope is None or step.host_only or step.kind == "limit" for step in steps):
        return ()
    lines = ["# As root:"] if any(step.root for step in steps) else []
    waiting: list[str] = []
    for step in steps:
        if step.variables:
            lines += [*_run(waiting), *env_lines(step.variables)]
            waiting = []
        for operation in () if step.variables else step.operations:
            text = bash.line(operation)
            if isinstance(operation, Shell):
                waiting.append(_enclosed(text, alone=len(steps) == 1))
            else:
                waiting += text.split(bash.AND_THEN)
    return (*lines, *_run(waiting))


def env_lines(variables: Sequence[Variable]) -> Iterator[str]:
    if unset := [each.name for each in variables if each.action == "unset"]:
        yield f"# Remove the ENV or ARG that sets {' '.join(unset)}."
    for each in variables:
        if each.action == "drop":
            yield f"# Take {bash.word(each.value)} out of the ENV that sets {each.name}."
    kept = [each for each in variables if each.action not in ("unset", "drop")]
    settings = " ".join(map(bash.assignment, kept))
    names = {text for each in kept for text, is_name in pieces(each.value) if is_name}
    if not names.isdisjoint(_ONLY_IN_A_SHELL):
        yield f"# Start each RUN that needs it with: export {settings} &&"
    elif kept:
        yield f"ENV {settings}"


def _enclosed(text: str, alone: bool) -> str:
    """A ; or a || would reach into the commands around it."""
    return f"{{ {text}; }}" if not alone and (";" in text or "||" in text) else text


def _run(commands: Sequence[str]) -> list[str]:
    if any("\n" in command for command in commands):
        return ["\n".join(["RUN <<'GPUDOCTOR'", "set -e", *commands, "GPUDOCTOR"])]
    return ["RUN " + " \\\n && ".join(commands)] if commands else []
