"""A uv project is changed with uv, even when its environment holds pip."""

from gpudoctor.plugin import derived


@derived
def pip_install(uv_project: str, python: str) -> tuple[str, ...]:
    return ("uv", "pip", "install", "--python", python)


@derived
def pip_uninstall(uv_project: str, python: str) -> tuple[str, ...]:
    return ("uv", "pip", "uninstall", "--python", python)
