"""Which C++ compiler a program is."""

import posixpath
import re
from contextlib import suppress
from typing import Literal

from gpudoctor.plugin import Host, Unknown

from .places import known_paths
from .versions import Dotted, dotted, search_dotted


def identify(host: Host, path: str) -> tuple[Literal["gcc", "clang"] | None, Dotted | None]:
    with suppress(Unknown):
        banner = host.run([path, "--version"], timeout=5).stdout
        if version := search_dotted(r"clang version (\d[\d.]*)", banner):
            return "clang", version
        version = search_dotted(r"\A.*?\) (\d+\.[\d.]+)", banner)
        if version and "Free Software Foundation" in banner:
            return "gcc", version
    version = _gcc_version_in_files(host, host.realpath(path))
    return ("gcc", version) if version else (None, None)


def _gcc_version_in_files(host: Host, real: str) -> Dotted | None:
    """Debian's links end in a name with the version. Elsewhere, its own folder is named for it."""
    folder, name = posixpath.split(real)
    if not re.search(r"g(cc|\+\+)$", name):
        return search_dotted(r"g(?:cc|\+\+)-(\d+)$", name)
    compilers = known_paths(host, posixpath.dirname(folder), "libexec/gcc/*/*/cc1plus")
    versions = {dotted(path.split("/")[-2]) for path in compilers}
    return versions.pop() if len(versions) == 1 else None
