"""What a fix is made of. Every format is rendered from these records, and `fix` applies them.

A variable's value and a path may refer to the environment as $NAME or ${NAME}, so in them a
literal dollar sign is doubled. The words of a program are always literal.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from string import Template
from typing import Literal

# What a step changes. A variable of the scope "shell" is for one attempt, and is never saved.
Scope = Literal["shell", "environment", "project", "user", "system"]
SCOPES: tuple[Scope, ...] = ("shell", "environment", "project", "user", "system")
Action = Literal["set", "unset", "prepend", "append", "flags", "drop"]


@dataclass(frozen=True)
class Variable:
    """`prepend` and `append` add folders to a list, and `flags` adds options after a space.
    `drop` takes out a folder, or if the value is no absolute path, each entry that holds it."""

    name: str
    value: str = ""
    action: Action = "set"
    over: str | None = None  # once it has been applied, the value that it replaced

    @property
    def separator(self) -> str:
        return " " if self.action == "flags" or self.name.endswith("FLAGS") else ":"


@dataclass(frozen=True)
class Program:
    words: tuple[str, ...]
    variables: tuple[Variable, ...] = ()  # for this run alone
    otherwise: tuple[str, ...] = ()  # run when the first fails
    output: str | None = None  # a folder that it makes, which is removed if it fails


@dataclass(frozen=True)
class Shell:
    """A line that is passed on as it was written."""

    text: str


@dataclass(frozen=True)
class Write:
    path: str
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Append:
    path: str
    lines: tuple[str, ...]
    unless: str  # text whose presence shows that this was done before
    below: str | None = None  # the start of the line to add them after, in place of the end


@dataclass(frozen=True)
class Link:
    path: str
    target: str | None = None  # None for the file beside it whose name adds a version


@dataclass(frozen=True)
class Move:
    path: str
    destination: str


@dataclass(frozen=True)
class Delete:
    paths: tuple[str, ...]


@dataclass(frozen=True)
class MakeFolder:
    path: str


@dataclass(frozen=True)
class JoinGroups:
    groups: tuple[str, ...]
    user: str | None = None  # None for whoever runs it


@dataclass(frozen=True)
class Limit:
    """A resource limit, by the letter that ulimit has for it."""

    letter: str
    value: str


@dataclass(frozen=True)
class Attempt:
    """Edits a file, and puts it back if the last program then fails."""

    path: str
    edits: "tuple[Operation, ...]"
    test: Program


Operation = (
    Variable
    | Program
    | Shell
    | Write
    | Append
    | Link
    | Move
    | Delete
    | MakeFolder
    | JoinGroups
    | Limit
    | Attempt
)


@dataclass(frozen=True)
class Step:
    # "variable", "file", "group", "limit", "cmake", "command", "restart", "follow-up", or the
    # installer
    kind: str
    operations: tuple[Operation, ...]
    scope: Scope | None = None  # None for a plain command, whose effect is not known
    root: bool = False
    reboot: bool = False
    manual: bool = False  # only ever printed, as for a driver or a restart
    host_only: bool = False  # of no use in a container or an image
    packages: tuple[str, ...] = ()  # what it installs
    removes: tuple[str, ...] = ()  # the packages that give way to those
    options: tuple[str, ...] = ()  # those that the user's own pip or cmake command can take
    instead: bool = False  # it takes the place of the command that failed
    folders: tuple[str, ...] = ()  # where an installer replaces files
    changes: tuple[str, ...] = ()  # other paths that its programs write, for undoing
    undo: Program | None = None  # to run when those paths are back
    commands: tuple[str, ...] = ()  # the step in the report's shell

    @property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(each for each in self.operations if isinstance(each, Variable))

    @property
    def is_afterthought(self) -> bool:
        """The steps before it are whole without it, and the user takes it when it suits them."""
        return self.kind in ("restart", "follow-up")


def paths_of(operation: Operation) -> tuple[str, ...]:
    """The paths that it writes or removes."""
    match operation:
        case Write(path) | Append(path) | Link(path) | MakeFolder(path):
            return (path,)
        case Move(path, destination):
            return (path, destination)
        case Delete(paths):
            return paths
        case Attempt(path):
            return (path, f"{path}.gpudoctor")
    return ()


def literal(text: str) -> str:
    return text.replace("$", "$$")


def pieces(text: str) -> Iterator[tuple[str, bool]]:
    """Runs of literal text and names of variables, each with whether it is a name."""
    run, position = "", 0
    for match in Template.pattern.finditer(text):
        run += text[position : match.start()]
        position = match.end()
        if name := match["named"] or match["braced"]:
            yield from [(run, False)] * bool(run)
            yield name, True
            run = ""
        else:
            run += "$"
    if run := run + text[position:]:
        yield run, False


def expand(text: str, environment: Mapping[str, str]) -> str:
    return "".join(environment.get(each, "") if is_name else each for each, is_name in pieces(text))


def value_after(variable: Variable, environment: Mapping[str, str]) -> str | None:
    new, old = expand(variable.value, environment), environment.get(variable.name, "")
    parts = {"prepend": [new, old], "set": [new]}.get(variable.action, [old, new])
    if variable.action == "drop":
        entries = old.split(variable.separator)
        parts = [each for each in entries if (each != new if new[0] == "/" else new not in each)]
    return None if variable.action == "unset" else variable.separator.join(filter(None, parts))
