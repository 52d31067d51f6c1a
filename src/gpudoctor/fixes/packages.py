"""Installing Python packages with the tool that owns the environment.

`uv sync`, `poetry install` and `pixi run` make the environment match the lock file, so in such a
project a fix lasts only if it changes the project.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from ..steps import Append, Attempt, Delete, Operation, Program, Scope, Step, Variable, literal

Words = tuple[str, ...]

WHEELS = "gpudoctor-wheels"
_NAMED = re.compile(r"([A-Za-z][\w.-]*)(?:\[[\w,-]*\])?(?:[<>=~!][\w.,<>=~!*+]*)?")
_OVERRIDES = "override-dependencies"
_MANIFESTS = {
    "uv": ("pyproject.toml", "uv.lock"),
    "poetry": ("pyproject.toml", "poetry.lock"),
    "pixi": ("pixi.toml", "pyproject.toml", "pixi.lock"),
}


@dataclass(frozen=True, kw_only=True)
class Request:
    """What a rule wants of the environment."""

    packages: Words = ()
    index: str | None = None
    extra_index: str | None = None
    upgrade: bool = False
    reinstall: bool = False  # even over the same version, and with the dependencies left alone
    # As `reinstall`, but missing dependencies are added, and these packages are removed.
    replaces: Words | None = None
    shares: Words = ()  # dependencies that share files with what is removed
    conda_replaces: Words = ()
    options: Words = ()  # those that pip and uv both take
    variables: tuple[Variable, ...] = ()

    @property
    def names(self) -> Words:
        return tuple(filter(None, map(name_in, self.packages)))


@dataclass(frozen=True, kw_only=True)
class Environment:
    python: str
    install: Words
    uninstall: Words
    conda: Words  # the command that installs with it
    scope: Scope = "environment"
    folders: Words = ()
    prefix: str | None = None
    tool: str | None = None  # uv, poetry or pixi, when a project of theirs owns it
    project: str = ""
    locked: Words = ()  # as name==version
    needs: Sequence[tuple[str, str]] = ()  # who needs whom; a dot is the project itself
    settings: Words = ()

    def step(self, kind: str, operations: Sequence[Operation], packages: Words) -> Step:
        if kind != self.tool:
            return Step(
                kind, tuple(operations), self.scope, packages=packages, folders=self.folders
            )
        changes = tuple(literal(f"{self.project}/{name}") for name in _MANIFESTS[kind])
        return Step(
            kind,
            tuple(operations),
            "project",
            packages=packages,
            folders=self.folders,
            changes=changes,
        )


def normalised(name: str) -> str:
    """As packaging.utils does it, which is slow to import."""
    return re.sub(r"[-_.]+", "-", name).lower()


def name_in(requirement: str) -> str | None:
    """None for a path, an address or an option."""
    named = _NAMED.fullmatch(requirement.partition(";")[0].replace(" ", ""))
    return normalised(named[1]) if named else None


def pip_step(request: Request, environment: Environment) -> tuple[Step, str]:
    """The step, and what the fix's summary has to add."""
    unwanted = tuple(name for name in request.replaces or () if name not in request.names)
    request = request if request.replaces is None else replace(request, replaces=unwanted)
    # An install from a folder, or of the locked version, lasts as it is.
    is_named = len(request.names) == len(request.packages)
    is_named |= environment.tool == "uv" and request.packages[:1] == ("-r",)
    is_locked = set(request.packages) <= set(environment.locked)
    lasts = not is_named or (is_locked and not unwanted and not _index_of(request))
    # pixi's environments have no pip.
    if environment.tool is None or (lasts and not (is_named and environment.tool == "pixi")):
        return _without_project(request, environment), ""
    return {"uv": _with_uv, "poetry": _with_poetry, "pixi": _with_pixi}[environment.tool](
        request, environment
    )


def conda_step(packages: Words, channel: str | None, environment: Environment) -> Step:
    if environment.tool == "pixi":
        adding = (
            [_pixi(environment, "workspace channel add", "--no-install", channel)]
            if channel
            else []
        )
        named = (f"{channel}::{each}" if channel else each for each in packages)
        return environment.step("pixi", [*adding, *_pixi_adding(environment, *named)], ())
    words = (channel if channel and word == "conda-forge" else word for word in environment.conda)
    step = environment.step("conda", [Program((*words, *packages))], ())
    # Without a prefix it would change whichever environment is active.
    return step if environment.prefix in environment.conda else replace(step, manual=True)


def _index_of(request: Request) -> str | None:
    return request.index or request.extra_index


def _sources(request: Request) -> Words:
    given = (("--index-url", request.index), ("--extra-index-url", request.extra_index))
    return tuple(word for option, url in given if url for word in (option, url))


def _without_project(request: Request, environment: Environment) -> Step:
    is_uv = environment.install[0] == "uv"
    flags = ("--upgrade",) * request.upgrade + (
        "--force-reinstall",
        "--no-deps",
    ) * request.reinstall
    operations: Sequence[Operation]
    if not request.packages:
        operations = [Program((*environment.uninstall, *(request.replaces or ())))]
    elif request.replaces is None:
        words = (
            *environment.install,
            *flags,
            *request.options,
            *request.packages,
            *_sources(request),
        )
        operations = [Program(words, request.variables)]
    else:
        operations = list((_uv_replacing if is_uv else _pip_replacing)(request, environment))
    return replace(environment, tool=None).step(
        "uv" if is_uv else "pip", operations, request.packages
    )


def _uv_replacing(request: Request, environment: Environment) -> Iterator[Operation]:
    """uv downloads before it replaces, and keeps the download in its cache, if it has one."""
    wanted = (*request.options, *request.packages, *_sources(request))
    install = (*environment.install, *wanted, *_afresh(request))
    yield Program(install, request.variables)
    if request.replaces:
        yield Program((*environment.uninstall, *request.replaces))
        yield Program((*install, "--offline"), request.variables, otherwise=install)


def _afresh(request: Request) -> Words:
    names = (
        (*request.names, *request.shares)
        if request.reinstall or request.replaces is not None
        else ()
    )
    return tuple(word for name in names for word in ("--reinstall-package", name))


def _pip_replacing(request: Request, environment: Environment) -> Iterator[Operation]:
    """--force-reinstall alone would also upgrade every dependency, such as numpy."""
    fetch = (environment.python, "-m", "pip", "wheel", "--wheel-dir", WHEELS)
    fetched = ("--no-index", "--find-links", WHEELS, *request.packages)
    wanted = (*request.options, *request.packages, *_sources(request))
    yield Program((*fetch, *wanted), request.variables, output=WHEELS)
    if request.conda_replaces:
        prefix = ("-p", environment.prefix) if environment.prefix in environment.conda else ()
        remove = (environment.conda[0], "remove", "-y", "--force", *filter(None, prefix))
        yield Program((*remove, *request.conda_replaces))
    if request.replaces:
        yield Program((*environment.uninstall, *request.replaces, *request.shares, *request.names))
    else:
        yield Program((*environment.install, "--force-reinstall", "--no-deps", *fetched))
    yield Program((*environment.install, *fetched))
    yield Delete((WHEELS,))


def _direct(request: Request, environment: Environment) -> Words:
    return tuple(name for name in request.replaces or () if (".", name) in environment.needs)


def _still_needed(request: Request, environment: Environment) -> Words:
    """Those to remove that another package requires, so that the next sync would restore them."""
    leaving = (".", *(request.replaces or ()), *request.names)
    needed = {name for user, name in environment.needs if user not in leaving}
    return tuple(name for name in request.replaces or () if name in needed)


def _with_uv(request: Request, environment: Environment) -> tuple[Step, str]:
    def uv(action: str, *words: str) -> Words:
        return ("uv", action, "--project", environment.project, *words)

    file, settings = literal(f"{environment.project}/pyproject.toml"), environment.settings
    upgrades = (w for name in request.names if request.upgrade for w in ("--upgrade-package", name))
    renamed = {"--no-binary": "--no-binary-package", "--only-binary": "--no-build-package"}
    options = (
        *(renamed.get(w, w) for w in request.options if w != "--no-deps"),
        *upgrades,
        *_afresh(request),
    )
    install = uv("add", *request.packages, *options)
    operations: list[Operation] = []
    if url := _index_of(request):
        # An index supplies every package that it has, such as numpy, unless it is declared as
        # explicit and is not on the command line that resolves.
        declared = next((each for each in settings if each.endswith(f"={url}")), None)
        table = (
            "[[tool.uv.index]]",
            f'name = "{_index_name(url)}"',
            f'url = "{url}"',
            "explicit = true",
        )
        edits: list[Operation] = [] if declared else [Append(file, table, table[1])]
        index = declared or f"{_index_name(url)}={url}"
        edits.append(Program(uv("add", "--frozen", *request.packages, "--index", index)))
        operations.append(Attempt(file, tuple(edits), Program(uv("lock"))))
        install = uv("sync", "--inexact", *options)
    operations += [Program(install, request.variables)] if request.packages else []
    remark = ""
    if direct := _direct(request, environment):
        operations.append(Program(uv("remove", "--no-sync", *direct)))
    if kept_out := [n for n in _still_needed(request, environment) if f"-{n}" not in settings]:
        # A requirement that never applies keeps a package out.
        entries = ", ".join(f"\"{name}; python_version < '0'\"" for name in kept_out)
        remark = f". For uv, add {entries} to {_OVERRIDES} in [tool.uv]"
        if _OVERRIDES in settings:
            return Step("uv", ()), f"{remark}, and run the doctor again for the remaining steps"
        line = f"{_OVERRIDES} = [{entries}]"
        has_table = "[tool.uv]" in settings
        lines = (line,) if has_table else ("[tool.uv]", line)
        operations.append(Append(file, lines, _OVERRIDES, "[tool.uv]" if has_table else None))
    if request.replaces:
        operations.append(Program((*environment.uninstall, *request.replaces)))
        operations += [Program((*install, "--offline"), otherwise=install)] * bool(request.packages)
    return environment.step("uv", operations, request.packages), remark


def _with_poetry(request: Request, environment: Environment) -> tuple[Step, str]:
    def poetry(*words: str) -> Program:
        # Poetry changes the active environment, if there is one.
        active = Variable("VIRTUAL_ENV", literal(environment.prefix or ""))
        return Program(("poetry", "-C", environment.project, *words), (active, *request.variables))

    if beyond := _beyond_the_tool(request, environment, "Poetry"):
        return beyond
    operations: list[Operation] = []
    source: Words = ()
    if url := _index_of(request):
        source = ("--source", _index_name(url))
        operations.append(poetry("source", "add", "--priority=explicit", _index_name(url), url))
    # Poetry skips a bare name that the project has already.
    wanted = [each + "@latest" * set(each).isdisjoint("<>=;") for each in request.packages]
    operations += [poetry("add", *source, *wanted)] if wanted else []
    if direct := _direct(request, environment):
        operations.append(poetry("remove", "--lock", *direct))
    if request.replaces or request.reinstall:
        # Poetry has the download in its cache by now, and installs whatever is missing.
        gone = (*(request.replaces or ()), *request.shares, *request.names)
        operations.append(Program((*environment.uninstall, *gone)))
        operations += [poetry("install", "--no-root")] if wanted else []
    return environment.step("poetry", operations, request.packages), ""


def _with_pixi(request: Request, environment: Environment) -> tuple[Step, str]:
    if beyond := _beyond_the_tool(request, environment, "pixi"):
        return beyond
    if url := _index_of(request):  # `pixi add` has no option for one
        names = " and ".join(request.names)
        return Step("pixi", ()), f'. For pixi, give {names} index = "{url}" in pypi-dependencies'
    is_new = request.packages and not set(request.packages) <= set(environment.locked)
    operations = _pixi_adding(environment, "--pypi", *request.packages) if is_new else []
    if direct := _direct(request, environment):
        operations.append(_pixi(environment, "remove", "--pypi", *direct))
    if request.conda_replaces:
        operations.insert(0, _pixi(environment, "remove", "--no-install", *request.conda_replaces))
    if request.packages and (request.replaces or request.reinstall or not is_new):
        chosen = ("-e", _pixi_name(environment))
        operations.append(_pixi(environment, "reinstall", *chosen, *request.names, *request.shares))
    return environment.step("pixi", operations, request.packages), ""


def _pixi(environment: Environment, action: str, *words: str) -> Program:
    return Program(("pixi", *action.split(), "--manifest-path", environment.project, *words))


def _pixi_adding(environment: Environment, *words: str) -> list[Operation]:
    """`pixi add` installs only the default environment."""
    name = _pixi_name(environment)
    installing = [] if name == "default" else [_pixi(environment, "install", "-e", name)]
    return [_pixi(environment, "add", *words), *installing]


def _pixi_name(environment: Environment) -> str:
    return (environment.prefix or "").rpartition("/")[2]


def _beyond_the_tool(
    request: Request, environment: Environment, tool: str
) -> tuple[Step, str] | None:
    """Neither Poetry nor pixi can leave out a dependency, or takes pip's options for a build."""
    step = _without_project(request, environment)
    if needed := _still_needed(request, environment):
        remark = f". {tool} will bring {', '.join(needed)} back, since another package requires it"
        return replace(step, manual=True), remark
    if "--no-build-isolation" in request.options or "--no-binary" in request.options:
        return step, f". {tool} does not record this build, so repeat it after a sync"
    return None


def _index_name(url: str) -> str:
    address = urlsplit(url)
    owner = (address.hostname or "").split(".")[-2:][0]
    return re.sub(r"[^\w-]", "", f"{owner}-{address.path.rstrip('/').rpartition('/')[2]}").strip(
        "-"
    )
