"""The loader's and the compilers' search paths."""

import posixpath
import re
import struct
from collections.abc import Iterator
from typing import BinaryIO

from gpudoctor.plugin import Host, Inapplicable, extractor, probe, variable

from .facts import BuildPaths, Loader, Machine

_CACHE_MAGIC = b"glibc-ld.so.cache1.1"
_CACHE_HEADER_SIZE = 48
_CACHE_ENTRY = struct.Struct("=iIIIQ")
# The bits of an entry's flags that name its ABI, from glibc's dl-cache.h and ldconfig.h.
_CACHE_ABI = {"x86_64": 0x0300, "aarch64": 0x0A00, "ppc64le": 0x0500, "i686": 0}
_COMPILE_FLAGS = ("CPPFLAGS", "CFLAGS", "CXXFLAGS", "CUDAFLAGS", "NIX_CFLAGS_COMPILE")
_NVCC_FLAGS = ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")


@probe
def loader(host: Host, machine: Machine) -> Loader:
    if machine.os != "linux":
        raise Inapplicable("libraries are only traced on Linux")
    library_path = re.split("[:;]", value) if (value := host.hint("LD_LIBRARY_PATH")) else []
    multiarch = (f"/lib/{machine.multiarch}", f"/usr/lib/{machine.multiarch}")
    is_debian = host.is_dir(multiarch[1])
    return Loader(
        architecture=machine.architecture,
        library_path=tuple(dict.fromkeys(map(host.absolute, library_path))),
        cache=host.try_extract(_cache, "/etc/ld.so.cache", machine.architecture or ""),
        configured=tuple(dict.fromkeys(_configured(host, "/etc/ld.so.conf"))),
        defaults=(*multiarch, "/lib", "/usr/lib") if is_debian else ("/lib64", "/usr/lib64"),
    )


@variable
def library_path(loader: Loader) -> tuple[str, ...]:
    return loader.library_path


@extractor("ld-cache")
def _cache(file: BinaryIO, architecture: str) -> dict[str, str]:
    data = file.read(16 << 20)
    # Before glibc 2.32 the table follows one in an older format.
    start = data.index(_CACHE_MAGIC)
    (count,) = struct.unpack_from("=I", data, start + len(_CACHE_MAGIC))

    def text(offset: int) -> str:
        return data[start + offset : data.index(b"\0", start + offset)].decode("utf-8", "replace")

    found: dict[str, str] = {}
    table = data[start + _CACHE_HEADER_SIZE :][: count * _CACHE_ENTRY.size]
    for flags, name, path, _, hardware in _CACHE_ENTRY.iter_unpack(table):
        if not hardware and flags & 0xFF00 == _CACHE_ABI.get(architecture, flags & 0xFF00):
            found.setdefault(text(name), text(path))
    return found


def _configured(host: Host, path: str, depth: int = 0) -> Iterator[str]:
    for line in (host.try_read(path) or "").splitlines():
        entry = line.partition("#")[0].strip()
        if entry.startswith("/"):
            yield entry.rstrip("/") or "/"
        elif entry.startswith("include") and depth < 3:
            for pattern in entry.split()[1:]:
                relative = posixpath.join(posixpath.dirname(path), pattern).lstrip("/")
                for included in host.glob("/", relative):
                    yield from _configured(host, included, depth + 1)


@probe
def build_paths(host: Host, machine: Machine) -> BuildPaths:
    def from_flags(option: str, *names: str) -> list[str]:
        flags = " ".join(filter(None, map(host.hint, names)))
        return re.findall(rf"(?:^|\s)(?:{option})[\s=]*[\"']?(/[^\s\"']*)", flags)

    include = [
        *from_flags("-I|-isystem", *_COMPILE_FLAGS, *_NVCC_FLAGS),
        *host.path_list("CPATH"),
        *host.path_list("CPLUS_INCLUDE_PATH"),
        *host.path_list("C_INCLUDE_PATH"),
        *("/usr/local/include", f"/usr/include/{machine.multiarch}", "/usr/include"),
    ]
    link = [
        *from_flags("-L", "LDFLAGS", "NIX_LDFLAGS", *_NVCC_FLAGS),
        *host.path_list("LIBRARY_PATH"),
        *(f"/usr/lib/{machine.multiarch}", "/usr/lib64", "/usr/lib"),
        *(f"/usr/local/lib/{machine.multiarch}", "/usr/local/lib64", "/usr/local/lib"),
    ]
    return BuildPaths(tuple(dict.fromkeys(include)), tuple(dict.fromkeys(link)))
