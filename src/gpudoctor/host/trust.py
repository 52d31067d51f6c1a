"""Which programs may run. A project is only data: nothing that it holds or names is run.

A file may run when it is in a system folder, in a place that the user chose (with a variable such
as PATH or VIRTUAL_ENV, or with --python), or where a link or a wrapper in such a place leads.
"""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from ..errors import Unknown
from .base import FoundByName, Question, path_in
from .records import Launch

_SYSTEM = ("/usr", "/opt", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/sys", "/nix", "/snap")
# As the working folder, these and the folders above them are no project.
_SHARED = (*_SYSTEM, "/usr/local", "/usr/bin", "/usr/lib")
_ADVICE = "activate its environment, name that with --python, or use --deep"

Answers = Mapping[Question, Any]


class Trust:
    def __init__(
        self, environment: Mapping[str, str], folders: Iterable[str | None], python: str | None
    ) -> None:
        """`folders` are the project and the working folder."""
        self._environment = {k: v for k, v in environment.items() if k != "OLDPWD"}
        self._python = python
        entries = environment.get("PATH", "").split(os.pathsep)
        self._search_path = [
            e.replace(os.sep, "/").rstrip("/") for e in entries if os.path.isabs(e)
        ]
        homes = (environment.get("HOME"), os.path.expanduser("~"))
        self._homes = _with_real_paths(filter(None, homes))
        self._folders = _with_real_paths(filter(None, folders))

    def vet(self, launch: Launch, answers: Answers) -> None:
        """Raises Unknown. A file among the arguments may be a script or a library to load."""
        files = [word for word in launch.argv if os.path.isabs(word) and os.path.isfile(word)]
        settings = (path for value in launch.env.values() for path in _paths_in(value or ""))
        for path in (*files, *filter(os.path.exists, settings)):
            if not self.allows(path, answers):
                raise Unknown(f"{path} was not run, since it may come from a project: {_ADVICE}")

    def vet_name(self, program: str, answers: Answers) -> None:
        """Not even a system program runs because a project's file or link names it."""
        if isinstance(program, FoundByName) or program == sys.executable:
            return
        if not os.path.isabs(program) or any(program in v for v in self._environment.values()):
            return
        mention = re.compile(rf"(?<![\w./-]){re.escape(json.dumps(program)[1:-1])}(?![\w./-])")
        for question, answer in answers.items():
            source = path_in(question)
            if source and not isinstance(answer, Unknown) and source != program:
                text = json.dumps(answer, default=str).replace("\\n", " ")
                if mention.search(text) and not self.allows(source, answers):
                    raise Unknown(f"{program} was not run, since {source} names it: use --deep")

    def allows(self, path: str, answers: Answers) -> bool:
        real = os.path.realpath(path)
        path = real if ".." in re.split(r"[\\/]", path) else path
        if path == sys.executable:
            return True
        projects = [p for p in self._projects if _is_in(path, [p]) or _is_in(real, [p])]
        holders = [folder for folder in self._search_path if folder == os.path.dirname(path)]
        if projects:
            # Choosing a folder above a project does not choose what is cloned into it.
            holders += [place for place in self._chosen_with_real_paths if _is_in(path, [place])]
            return any(_is_in(place, projects) for place in _with_real_paths(holders))
        return (
            bool(holders)
            or _is_in(path, [*_SYSTEM, *self._chosen])
            or _is_in(path, self._chosen_with_real_paths)
            or _is_in(path, self._led_to(answers))
        )

    @cached_property
    def _projects(self) -> list[str]:
        """With the checkouts around them, whose files are read from a subfolder too."""
        checkouts = [
            above
            for folder in self._folders
            for above in _parents(folder)
            if os.path.exists(os.path.join(above, ".git"))
        ]
        return [
            folder
            for folder in (*self._folders, *checkouts)
            if not any(_is_in(shared, [folder]) for shared in (*_SHARED, *self._homes))
        ]

    @cached_property
    def _chosen(self) -> list[str]:
        named = [path for value in self._environment.values() for path in _paths_in(value)]
        python = self._python or sys.executable
        named.append(python if os.path.isdir(python) else os.path.dirname(python))
        # A folder of programs stands for the whole installation.
        named += [os.path.dirname(p) for p in named if re.search(r"[\\/](bin|Scripts|shims)$", p)]
        # These count even as the working folder. Another variable may only say where we are.
        exact = [self._environment.get(name, "") for name in ("VIRTUAL_ENV", "CONDA_PREFIX")]
        exact.append(self._python or "")
        # The doctor's own code is running already, even if it is the project.
        modules = [
            getattr(m, "__dict__", {}) for n, m in sys.modules.copy().items() if "." not in n
        ]
        exact += [path for module in modules for path in module.get("__path__", ())]
        exact += [sys.prefix] if sys.prefix != sys.base_prefix else []
        return [*filter(os.path.isabs, exact), *filter(self._is_narrow, named)]

    @cached_property
    def _chosen_with_real_paths(self) -> list[str]:
        reals = filter(self._is_narrow, map(os.path.realpath, self._chosen))
        return [*self._chosen, *reals]

    def _is_narrow(self, place: str) -> bool:
        return not any(_is_in(folder, [place]) for folder in (*self._homes, *self._folders, "/"))

    def _led_to(self, answers: Answers) -> list[str]:
        """The answers are in the order of asking, so one pass follows a chain of links."""
        places = [*_SYSTEM, *self._chosen]
        for question, answer in answers.items():
            source = path_in(question)
            if source and isinstance(answer, str) and os.path.isabs(answer) and answer != source:
                is_ours = _is_in(source, places) and not _is_in(source, self._projects)
                places += [answer] if is_ours and self._is_narrow(answer) else []
        return places


def _paths_in(value: str) -> Iterator[str]:
    """A list of folders, or flags that hold paths. A relative one is wherever we happen to be."""
    parts = {*value.split(os.pathsep), *re.split(r"""[\s="']""", value)}
    return (os.path.normpath(part) for part in parts if os.path.isabs(part))


def _with_real_paths(paths: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(form for path in paths for form in (path, os.path.realpath(path))))


def _parents(folder: str) -> Iterator[str]:
    while folder != (folder := os.path.dirname(folder)):
        yield folder


def _is_in(path: str, folders: Iterable[str]) -> bool:
    return _with_separator(path).startswith(tuple(map(_with_separator, folders)))


def _with_separator(path: str) -> str:
    return os.path.join(os.path.normcase(os.path.normpath(path)), "")
