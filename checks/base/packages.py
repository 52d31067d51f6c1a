"""Installed Python packages, from the names of their metadata folders."""

import re
from collections.abc import Iterable
from typing import BinaryIO

from gpudoctor.plugin import Host, decode, extractor

from .facts import Package

_METADATA_FOLDER = re.compile(r"(\w[\w.]*)-(\d[^-]*)(?:-py[\d.]+)?\.(?:dist|egg)-info")


def normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def installed_packages(host: Host, sites: Iterable[str]) -> dict[str, Package]:
    packages: dict[str, Package] = {}
    for site in sites:
        for entry in host.list(site):
            if match := _METADATA_FOLDER.fullmatch(entry):
                name = normalised(match[1])
                packages.setdefault(name, Package(name, match[2], site, f"{site}/{entry}"))
            # `setup.py develop` leaves the version out of the name.
            elif entry.endswith(".egg-info") and (
                version := host.try_extract(_version, f"{site}/{entry}/PKG-INFO")
            ):
                name = normalised(entry.removesuffix(".egg-info"))
                packages.setdefault(name, Package(name, version, site, f"{site}/{entry}"))
    return packages


@extractor("metadata-version")
def _version(file: BinaryIO) -> str | None:
    match = re.search(r"^Version: *(\d\S*)", decode(file.read(4096)), re.MULTILINE)
    return match and match[1]


@extractor("requirements")
def _requirements(file: BinaryIO) -> list[str]:
    headers = decode(file.read(1 << 18)).partition("\n\n")[0]
    return re.findall(r"^Requires-Dist: *(.+)$", headers, re.MULTILINE)


def requirements(host: Host, package: Package) -> tuple[str, ...]:
    """Its Requires-Dist lines."""
    return tuple(host.try_extract(_requirements, f"{package.info}/METADATA") or ())


def installed_by(host: Host, package: Package) -> str | None:
    """pip, uv, conda and so on."""
    return (host.try_read(f"{package.info}/INSTALLER", 100) or "").strip() or None
