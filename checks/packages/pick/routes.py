"""The ways to install a choice. They are steps as in a fix, and so are rendered like one."""

import shlex
from collections.abc import Mapping, Sequence

from gpudoctor.plugin import Route

from ..setup.facts import Setup

Words = tuple[str, ...]


def installs(
    setup: Setup,
    *packages: str,
    index: str = "",
    extra_index: str = "",
    torch_backend: str = "",
    options: Sequence[str] = (),
    upgrade: bool = False,
    conda: Sequence[str] = (),
    replace: Sequence[str] = (),
    variables: Mapping[str, str] | None = None,
    remark: str = "",
) -> list[Route]:
    """The routes that this environment has, its own tool first.

    `uv pip` takes `torch_backend` in place of the index. `replace` names the installed packages
    that must go.
    """
    env = setup.env
    python, first = env.interpreter or "python", []
    step: dict[str, object] = {
        "pip": [shlex.join(packages)],
        "index": index,
        "extra_index": extra_index,
        "options": options,
        "upgrade": upgrade,
        "with": variables or {},
    }
    if env.manager == "system":  # a distribution's own Python refuses pip
        first, python = ["{{system_python}} -m venv .venv"], ".venv/bin/python"
    elif replace:
        step["replaces"] = replace
    if setup.project_tool:  # its next sync would undo any other install
        return [Route(setup.project_tool, remark=remark, steps=(step,))]

    def route(tool: str, install: Words, uninstall: Words, **changes: object) -> Route:
        values = {"python": (python,), "pip_install": install, "pip_uninstall": uninstall}
        values["system_python"] = (env.interpreter or "python",)
        return Route(tool, remark=remark, steps=(*first, step | changes), values=values)

    pip, into = (python, "-m", "pip"), ("--python", python) if env.interpreter else ()
    backend = {"index": "", "options": [*options, f"--torch-backend={torch_backend}"]}
    install, uninstall = (("uv", "pip", action, *into) for action in ("install", "uninstall"))
    routes = [route("uv", install, uninstall, **(backend if torch_backend else {}))]
    if env.manager != "uv":
        routes.insert(0, route("pip", (*pip, "install"), (*pip, "uninstall", "-y")))
    if conda and env.kind == "conda" and env.prefix:
        routes.append(Route("conda", steps=({"conda": [shlex.join(conda)]},)))
    return routes
