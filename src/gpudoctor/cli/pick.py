from typing import Annotated

import typer
from typer import Argument, Option

from .completion import package_names
from .output import write
from .parameters import From, Python, Rules, names


def pick(
    packages: Annotated[
        list[str],
        Argument(metavar="PACKAGE...", help="torch, jax, vllm, ...", autocompletion=package_names),
    ],
    python: Python = None,
    snapshot: From = None,
    rules: Rules = None,
    as_json: Annotated[bool, Option("--json", help="Print the answers as JSON.")] = False,
) -> None:
    """Say which build of a package suits this machine, and how to install it."""
    from datetime import date

    from ..commands import pick as picking
    from ..commands.target import open_for_advice
    from ..rules.catalog import load_catalog

    host, options = open_for_advice(python, snapshot)
    choices = picking.pick(load_catalog(rules or ()), host, options, names(packages) or packages)
    write(picking.as_json(choices) if as_json else picking.as_text(choices, date.today()))
    raise typer.Exit(0 if all(choice.build for choice in choices) else 1)
