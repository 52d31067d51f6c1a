import posixpath

from gpudoctor.plugin import derived

_FAMILIES = {
    "apt": ("debian", "ubuntu"),
    "dnf": ("fedora", "rhel", "centos", "rocky", "almalinux", "amzn", "ol"),
    "zypper": ("suse", "opensuse", "opensuse-leap", "opensuse-tumbleweed", "sles"),
    "pacman": ("arch",),
}


def manager_of(distro: str) -> str | None:
    return next((manager for manager, ids in _FAMILIES.items() if distro in ids), None)


@derived
def gpu_vendor(os: str) -> str | None:
    return "apple" if os == "macos" else None


@derived
def library_path_without_stray(library_path: tuple[str, ...], stray_folder: str) -> str:
    return ":".join(folder for folder in library_path if folder != stray_folder)


@derived
def package_manager(distro: str) -> str | None:
    return manager_of(distro)


@derived
def listed_folder(
    library_path: tuple[str, ...], path: str | None = None, stray_folder: str | None = None
) -> str | None:
    """The folder on LD_LIBRARY_PATH that holds the library at fault."""
    holding = (folder for folder in library_path if folder == posixpath.dirname(path or ""))
    return stray_folder or next(holding, None)
