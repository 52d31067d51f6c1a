"""Fitting a fix to the command that failed, when that command does the job of its last step."""

import os
from collections.abc import Sequence
from dataclasses import replace

from ..steps import Program, Step
from . import bash, cmake

Steps = tuple[Step, ...]


def amended(steps: Steps, command: Sequence[str]) -> tuple[Steps, Program | None]:
    """The steps that are left, and the options and variables to add to the command."""
    if not (command and steps and steps[-1].options):
        return steps, None
    *earlier, last = steps
    if _installs(command):
        added = cmake.for_own_install(last) if last.kind == "cmake" else _for_pip(last, command)
        return tuple(earlier), added
    if last.kind != "cmake":
        return steps, None
    if cmake.configures(command):
        last, added = cmake.for_own_configuring(last, command)
    else:
        last, added = cmake.for_own_build(last, command), None
    return (*earlier, replace(last, commands=bash.commands(last))), added


def _installs(command: Sequence[str]) -> bool:
    programs = {os.path.basename(word).rstrip("0123456789.") for word in command[:3]}
    return bool(programs & {"pip", "uv"} and {"install", "add", "sync"} & set(command[:4]))


def _for_pip(step: Step, command: Sequence[str]) -> Program | None:
    options = () if set(step.options) <= set(command) else step.options
    variables = tuple(v for op in step.operations if isinstance(op, Program) for v in op.variables)
    return Program(options, variables) if options or variables else None
