"""What we need to know of each system's package manager."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ..steps import Program, Step

Words = tuple[str, ...]


class Manager(NamedTuple):
    install: Words
    listing: Words  # prints each installed package's name, a space, and its version and state
    remove: Words  # refuses when another package needs one of them
    sources: Words  # where a repository and its key are written


_RPMS = ("rpm", "-qa", "--qf", "%{NAME}.%{ARCH} %{EVR}\n")
MANAGERS = {
    # Without --no-remove, apt removes whatever conflicts with the new packages. A recommended
    # package may be a driver.
    "apt": Manager(
        ("apt-get", "install", "-y", "--no-remove", "--no-install-recommends"),
        ("dpkg-query", "-W", "-f", "${binary:Package} ${Version} ${db:Status-Status}\n"),
        ("dpkg", "--purge", "--force-remove-reinstreq"),
        ("/etc/apt", "/usr/share/keyrings"),
    ),
    "dnf": Manager(("dnf", "install", "-y"), _RPMS, ("rpm", "-e"), ("/etc/yum.repos.d",)),
    "zypper": Manager(("zypper", "install", "-y"), _RPMS, ("rpm", "-e"), ("/etc/zypp/repos.d",)),
    "pacman": Manager(
        ("pacman", "-S", "--needed", "--noconfirm"),
        ("pacman", "-Q"),
        ("pacman", "-R", "--noconfirm"),
        (),
    ),
}
# A new driver stops the loaded one from working until a reboot, and a bad kernel stops the boot.
_DRIVER_OR_KERNEL = re.compile(
    r"nvidia-(driver|open|utils|l4t|jetpack|kernel|compute|gl|fs|gds)|cuda-drivers|dkms|kmod-"
    r"|fabric.?manager|ubuntu-drivers|amdgpu-install|firmware|^(linux|kernel)($|-(?!libc-dev|headers$))"
)
_FOR_HOSTS = re.compile(r"nvidia-(container|modprobe)")


def drivers_among(packages: Iterable[str]) -> list[str]:
    return list(filter(_DRIVER_OR_KERNEL.search, packages))


def install_step(tool: str, packages: Words) -> Step:
    update = [Program(("apt-get", "update"))] if tool == "apt" else []
    is_driver = bool(drivers_among(packages))
    # A driver's packages have to push out those of the one before, and need their companions.
    words = (w for w in MANAGERS[tool].install if not (is_driver and w.startswith("--no-")))
    return Step(
        tool,
        (*update, Program((*words, *packages))),
        "system",
        root=True,
        reboot=is_driver,
        manual=is_driver,
        host_only=is_driver or any(map(_FOR_HOSTS.search, packages)),
        packages=packages,
    )
