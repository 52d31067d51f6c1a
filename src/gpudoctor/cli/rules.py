import json
from typing import Annotated

import typer
from typer import Argument, Option

from ..reports.plain import printable
from .output import complain, write
from .parameters import Python, Rules


def rules(
    words: Annotated[
        list[str] | None, Argument(help="Show only the rules that hold all of these words.")
    ] = None,
    folders: Rules = None,
    python: Python = None,
    as_json: Annotated[bool, Option("--json", help="Print the rules as JSON.")] = False,
) -> None:
    """List and search the catalog. `gpudoctor explain ID` shows one rule in full."""
    from ..commands.target import open_for_advice
    from ..engine.package_rules import adopt
    from ..rules.catalog import load_catalog
    from ..rules.search import search
    from ..rules.template import outline

    catalog = load_catalog(folders or ())
    adopt(catalog, *open_for_advice(python))
    for failure in catalog.packs.failures:
        complain(f"{failure.check}: {failure.reason}")
    found = search(catalog, words or [])
    if as_json:
        listed = [
            {
                "id": r.id,
                "kind": r.kind,
                "severity": r.severity,
                "title": outline(r.title),
                "supplier": r.supplier,
            }
            for r in found
        ]
        write(json.dumps({"schema": 1, "rules": listed}, indent=2) + "\n")
    elif found:
        for_whom = {r.id: f" (from {r.supplier})" if r.shipped else "" for r in found}
        lines = (f"{r.id:<38} {outline(r.title)}{for_whom[r.id]}" for r in found)
        write("".join(f"{printable(line)}\n" for line in lines))
    else:
        complain("no rule holds all of these words")
    raise typer.Exit(0 if found else 1)
