"""pip's requirements files, as far as they say which builds get installed."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any, BinaryIO
from urllib.parse import unquote

from gpudoctor.plugin import decode, extractor

from .facts import Machine, PythonEnv

if TYPE_CHECKING:
    from packaging.requirements import Requirement

LIMIT = 4 << 20
_MAX_ENTRIES = 10_000
_LONGEST = 2000  # of one requirement, without its hashes
_OPTION = re.compile(r"(--[a-z-]+|-[a-z])[\s=]*(.*)")
_KINDS = {
    **dict.fromkeys(("-i", "--index-url"), "index"),
    **dict.fromkeys(("--extra-index-url", "-f", "--find-links"), "extra-index"),
    **dict.fromkeys(("-r", "--requirement"), "include"),
    **dict.fromkeys(("-c", "--constraint"), "constraints"),
    **dict.fromkeys(("-e", "--editable"), "source"),
}
# These do not change which build of a pinned package is installed.
_HARMLESS_OPTION = re.compile(
    r"--(pre|prefer-binary|only-binary|require-hashes|trusted-host|no-index|use-feature)"
)
_ARCHIVE = re.compile(r"\.(tar(\.\w+)?|tgz|zip)$")


@extractor("requirements-file")
def requirement_lines(file: BinaryIO) -> list[list[Any]]:
    """Line number, kind and text. Of a URL only the last part is kept, so no credentials.

    A line of the kind "unread" says nothing of a build, and its text says why.
    """
    data = file.read(LIMIT + 1)
    if len(data) > LIMIT:
        return [[0, "error", f"it is over the limit of {LIMIT >> 20} MB"]]
    lines = list(islice(_logical_lines(decode(data)), _MAX_ENTRIES + 1))
    if len(lines) > _MAX_ENTRIES:
        return [[0, "error", f"it is over the limit of {_MAX_ENTRIES:,} entries"]]
    return [[number, *entry] for number, line in lines if (entry := _entry(line))]


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    parts: list[str] = []
    for number, line in enumerate([*text.splitlines(), ""], 1):
        if not (line or parts):
            continue
        parts.append(re.split(r"(?:^|\s)#", line, maxsplit=1)[0].rstrip())
        if not parts[-1].endswith("\\"):
            if whole := "".join(part.removesuffix("\\") for part in parts).strip():
                yield number - len(parts) + 1, whole
            parts = []


def _entry(line: str) -> tuple[str, str] | None:
    if option := _OPTION.fullmatch(line):
        kind, value = _KINDS.get(option[1]), option[2].strip("\"'")
        if kind in ("index", "extra-index"):
            return kind, index_build(value) or ""
        if kind == "source":
            return _source(value)
        if kind is None:
            harmless = _HARMLESS_OPTION.fullmatch(option[1])
            return None if harmless else ("unread", f"has the option {option[1][:40]}")
        return ("unread", "includes a file by its URL") if "://" in value else (kind, value)
    line = re.split(r"\s--[a-z]", line, maxsplit=1)[0].strip()
    place, _, marker = line.partition(";")
    place = re.sub(r"^[\w.\[\], -]+@\s*", "", place).strip()
    if wheel := re.match(r"(.*?\.whl)(?:$|[\[#?])", place):
        condition = f";{marker}" if marker else ""
        if "://" in place and not place.startswith("file://"):
            return "wheel-name", unquote(posixpath.basename(wheel[1])) + condition
        return "wheel", unquote(wheel[1].removeprefix("file://")) + condition
    if "/" in place or "\\" in place or place.startswith(".") or _ARCHIVE.search(place):
        return _source(line)
    if "${" in line or place.startswith("$"):
        return "unread", "depends on a variable"
    return ("requirement", line) if parsed(line) else ("error", "it is not a requirement")


def _source(line: str) -> tuple[str, str]:
    named = re.search(r"^([\w.-]+)(?:\[[^]]*\])?\s*@\s*[a-z+]+://|[#&]egg=([\w.-]+)", line)
    return "unread", f"builds {(named[1] or named[2])[:80] if named else 'a package'} from source"


def index_build(url: str) -> str | None:
    """cu126 for https://download.pytorch.org/whl/cu126."""
    found = re.search(r"/(cu\d{2,3}|cpu|xpu|rocm[\d.]+)(?:/|$)", url.partition("?")[0])
    return found[1] if found else None


def parsed(text: str) -> "Requirement | None":
    from packaging.requirements import InvalidRequirement, Requirement

    with suppress(InvalidRequirement, RecursionError):
        return Requirement(text) if len(text) <= _LONGEST else None
    return None


def marker_values(machine: Machine, env: PythonEnv) -> dict[str, str]:
    """The inspected environment's values for PEP 508 markers."""
    systems = {"windows": ("win32", "Windows", "nt"), "macos": ("darwin", "Darwin", "posix")}
    names = ("sys_platform", "platform_system", "os_name")
    values = dict(zip(names, systems.get(machine.os, ("linux", "Linux", "posix")), strict=True))
    processor = machine.architecture or "x86_64"
    values["platform_machine"] = (
        "AMD64" if (machine.os, processor) == ("windows", "x86_64") else processor
    )
    if env.version:
        values["python_version"] = env.version.series.text
        values["python_full_version"] = values["implementation_version"] = env.version.text
    return values


def holds(marker: object, values: Mapping[str, str]) -> bool:
    """A marker that cannot be decided counts as false, so that it raises no alarm."""
    return bool(evaluated(marker, values))


def evaluated(marker: object, values: Mapping[str, str]) -> bool | None:
    from packaging.markers import Marker

    try:
        return not marker or Marker(str(marker)).evaluate({"extra": "", **values})
    except (ValueError, KeyError, RecursionError):
        return None


def admits(specifier: object, version: str) -> bool:
    """What is not a valid version or specifier passes, so that it raises no alarm."""
    from packaging.specifiers import SpecifierSet
    from packaging.version import Version

    try:
        return SpecifierSet(str(specifier)).contains(Version(version), prereleases=True)
    except ValueError:
        return True
