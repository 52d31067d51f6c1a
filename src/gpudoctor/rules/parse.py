"""Reading and validating a file of rules. Runs while the wheel is built, so it imports little."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from ..errors import InputError
from ..logs.patterns.anchors import anchors_of
from ..model import SEVERITIES
from .compiled import Compiled, Search
from .model import KIND_RANK, Table

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Shape = tuple[str, Callable[[Any], bool]]


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def one_of(*choices: str) -> Shape:
    return "one of " + ", ".join(choices), lambda value: value in choices


TEXT: Shape = ("a string", lambda value: isinstance(value, str))
TEXTS: Shape = ("a list of strings", _is_texts)
FLAG: Shape = ("true or false", lambda value: isinstance(value, bool))
_LISTS: Shape = (
    "a table of lists of strings",
    lambda value: isinstance(value, dict) and all(map(_is_texts, value.values())),
)
_TABLES: Shape = (
    "a table of tables",
    lambda value: isinstance(value, dict) and all(isinstance(v, dict) for v in value.values()),
)
_PATTERN_KEYS = ("signatures", "except", "requires", "unless")
_LIST_KEYS = ("explains", "blocks", "needed_by", "examples", "counterexamples", "links", "aliases")
_RULE: Mapping[str, Shape] = {
    **dict.fromkeys(("title", "cause", "confirm", "subject"), TEXT),
    **dict.fromkeys(_PATTERN_KEYS + _LIST_KEYS, TEXTS),
    "kind": one_of(*KIND_RANK),
    "fallback": FLAG,
    "drain": FLAG,
    "severity": one_of(*SEVERITIES),
    "otherwise": one_of("warning", "info", "silent"),
    "when": _LISTS,
    "fix": ("a list of tables, written [[rule.ID.fix]]", lambda value: isinstance(value, list)),
}
_FIX: Mapping[str, Shape] = {
    **dict.fromkeys(("summary", "install", "verify"), TEXT),
    "commands": TEXTS,
    "when": _LISTS,
    "only": _LISTS,
}
_VARIABLE: Mapping[str, Shape] = {
    "summary": TEXT,
    "patterns": TEXTS,
    "signs": _LISTS,
    "default": ("a string or a list", lambda value: isinstance(value, str) or _is_texts(value)),
    "assumes": TEXT,
    "identifies": FLAG,
}
_GOAL: Mapping[str, Shape] = {"summary": TEXT, "needs": TEXTS, "signs": TEXTS}
_FILE: Mapping[str, Shape] = {
    **dict.fromkeys(("rule", "variable", "goal", "component"), _TABLES),
    "fragments": (
        "a table of strings",
        lambda value: isinstance(value, dict) and _is_texts(list(value.values())),
    ),
}


def load_toml(text: str, origin: str) -> Table:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{origin} is not valid TOML: {error}") from error


def parse_rules(document: Table, origin: str) -> Compiled:
    """Validates the tables of a file, and writes out the fragments of its patterns in place."""
    validate(document, _FILE, origin)
    for id, rule in document.get("rule", {}).items():
        where = f"{origin}: rule {id}"
        if not re.fullmatch(r"[a-z0-9_-]+\.[a-z0-9_.+-]+", id):
            raise InputError(f'{where}: write an id in quotes, as [rule."area.what-is-wrong"]')
        validate(rule, _RULE, where, required=("title", "cause"))
        for fix in rule.get("fix", ()):
            validate(fix, _FIX, f"{where}: fix", required=("summary",))
        for key in rule.keys() & _PATTERN_KEYS:
            rule[key] = [_expand(p, document.get("fragments", {}), where) for p in rule[key]]
    for section, shapes in (("variable", _VARIABLE), ("goal", _GOAL)):
        for name, table in document.get(section, {}).items():
            validate(table, shapes, f"{origin}: {section} {name}", required=("summary",))
    searches: list[Search] = []
    for owner, regex, id in _patterns(document):
        try:
            excepts = document["rule"][id].get("except", ()) if id else ()
            searches.append((regex, anchors_of(regex), id, excepts))
        except (ValueError, re.error) as error:
            raise InputError(f"{origin}: {owner}: pattern '{regex}': {error}") from error
    return Compiled.of(document, searches)


def _expand(regex: str, fragments: Mapping[str, str], where: str) -> str:
    def fragment(mention: re.Match[str]) -> str:
        if mention[1] not in fragments:
            raise InputError(f"{where}: {unknown_name('fragment', mention[1], list(fragments))}")
        return f"(?:{fragments[mention[1]]})"

    return re.sub(r"\{\{(\w+)\}\}", fragment, regex)


def _patterns(document: Table) -> Iterator[tuple[str, str, str | None]]:
    """Where each stands, the pattern, and for a signature its rule."""
    for id, rule in document.get("rule", {}).items():
        for key in ("signatures", "requires", "unless"):
            signs = id if key == "signatures" else None
            yield from ((f"rule {id}", regex, signs) for regex in rule.get(key, ()))
    for name, variable in document.get("variable", {}).items():
        for regexes in (variable.get("patterns", ()), *variable.get("signs", {}).values()):
            yield from ((f"variable {name}", regex, None) for regex in regexes)
    for name, goal in document.get("goal", {}).items():
        yield from ((f"goal {name}", regex, None) for regex in goal.get("signs", ()))


def validate(
    table: object, shapes: Mapping[str, Shape], where: str, required: tuple[str, ...] = ()
) -> None:
    if not isinstance(table, dict):
        raise InputError(f"{where} must be a table")
    for key, value in table.items():
        if key not in shapes:
            raise InputError(f"{where}: {unknown_name('key', key, list(shapes))}")
        expected, fits = shapes[key]
        if not fits(value):
            raise InputError(f"{where}: {key} must be {expected}")
    for key in required:
        if key not in table:
            raise InputError(f"{where}: {key} is missing")


def unknown_name(what: str, name: str, known: list[str]) -> str:
    close = get_close_matches(name.lower(), known, n=1)
    if close:
        return f"unknown {what} '{name}'; did you mean '{close[0]}'?"
    choices = f"; choose from {', '.join(sorted(known))}" if len(known) <= 50 else ""
    return f"unknown {what} '{name}'{choices}"
