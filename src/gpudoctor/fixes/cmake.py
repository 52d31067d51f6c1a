"""Giving options to CMake, which keeps them in the cache of a build folder."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from ..steps import Delete, Program, Step, Variable, expand, literal

FRESH = "--fresh"
_OTHER_MODES = ("--build", "--install", "--open", "--workflow", "-E", "-P")
_WITH_A_VALUE = ("-A", "-B", "-C", "-D", "-G", "-S", "-T", "-U", "--toolchain", "--install-prefix")


def cmake_step(options: tuple[str, ...], folder: str) -> Step:
    fresh = (FRESH,) * (FRESH in options)
    program = Program(("cmake", *fresh, "-S", ".", "-B", folder, *_settings(options)))
    return Step("cmake", (program,), "project", options=options, changes=_cache(folder))


def configures(command: Sequence[str]) -> bool:
    return _is_cmake(command) and set(command).isdisjoint(_OTHER_MODES)


def for_own_configuring(step: Step, command: Sequence[str]) -> tuple[Step, Program | None]:
    """The user's command has the right folders and the other options, so it gets ours too.

    The step that is left saves the cache for undoing, or deletes it, as only CMake 3.24 and later
    can do themselves.
    """
    cache = _cache(folder) if (folder := _folder_of(command)) else ()
    operations = (Delete(cache),) * (FRESH in step.options)
    settings = _settings(step.options)
    left = replace(step, operations=operations, changes=cache)
    return left, Program(settings) if settings else None


def for_own_install(step: Step) -> Program | None:
    """A Python package is configured in a temporary folder, and takes options from a variable."""
    settings = " ".join(_settings(step.options))
    return Program((), (Variable("CMAKE_ARGS", literal(settings), "flags"),)) if settings else None


def for_own_build(step: Step, command: Sequence[str]) -> Step:
    folder = next((word for option, word in pairwise(command) if option == "--build"), None)
    if folder is None or folder.startswith("-") or not _is_cmake(command):
        return step
    return cmake_step(step.options, folder)


def obstacle(step: Step, project: str, command: Sequence[str]) -> str | None:
    if configures(command):
        return None if step.changes else "the build folder of a preset is not known"
    if not os.path.exists(f"{project}/CMakeLists.txt"):
        return "there is no CMakeLists.txt here"
    folder = os.path.dirname(expand(step.changes[0], {}))
    # CMake writes this file only when it has configured to the end.
    if FRESH in step.options and os.path.exists(
        os.path.join(project, folder, "cmake_install.cmake")
    ):
        return f"it would drop the options that {folder} has: give fix your own cmake command"
    return None


def _is_cmake(command: Sequence[str]) -> bool:
    return bool(command) and os.path.basename(command[0]) in ("cmake", "cmake3")


def _settings(options: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(option for option in options if option != FRESH)


def _cache(folder: str) -> tuple[str, ...]:
    folder = f"./{folder}" if folder.startswith("-") else folder
    return tuple(literal(f"{folder}/{name}") for name in ("CMakeCache.txt", "CMakeFiles"))


def _folder_of(command: Sequence[str]) -> str | None:
    """Without -B, it is the folder that was named if that has a cache, and else the current one."""
    pairs = list(pairwise(command))
    for previous, word in reversed(pairs):
        if previous == "-B" or (word.startswith("-B") and word != "-B"):
            return word if previous == "-B" else word[2:].removeprefix("=")
    if any(word.startswith("--preset") for word in command):
        return None
    named = (word for previous, word in pairs if previous not in _WITH_A_VALUE)
    return next((word for word in named if os.path.exists(f"{word}/CMakeCache.txt")), ".")
