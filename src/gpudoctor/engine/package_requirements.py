"""What a package says that it needs, held against the machine's values."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..errors import InputError
from ..model import Evidence, Skipped, Value
from ..rules.draft import Draft
from ..rules.model import Table
from ..rules.values import Values

if TYPE_CHECKING:
    from ..rules.catalog import Catalog
    from .inspection import Inspection

# A pack gives this variable: name==version for each installed distribution.
INSTALLED = "installed_packages"


@dataclass(frozen=True)
class Expectation:
    rule: str
    name: str  # of a variable, or of a package
    wanted: str | tuple[str, ...]  # a version specifier, or the allowed values
    is_package: bool = False

    def __str__(self) -> str:
        if isinstance(self.wanted, str):
            return f"{self.name}{self.wanted}"
        return f"{self.name} {' or '.join(self.wanted)}"


def generated_rule(package: str) -> Table:
    install = {"summary": "Install it", "commands": ["{{pip_install}} {{needed_package}}"]}
    return {
        "title": f"{package} needs {{{{requirement}}}}",
        "cause": f"{package} states this requirement, and this machine does not meet it.",
        "fix": [install, {"summary": f"Meet it, or use a release of {package} that does without"}],
    }


def read_expectations(catalog: "Catalog", rule: str, table: object, path: str) -> list[Expectation]:
    from packaging.requirements import Requirement
    from packaging.specifiers import SpecifierSet
    from packaging.utils import canonicalize_name

    from ..rules.parse import unknown_name

    if not isinstance(table, dict):
        raise InputError(f"{path}: rule {rule}: expects must be a table")
    hooks = catalog.packs.hooks("variable") + catalog.packs.hooks("derived")
    known = ["packages", *(hook.function.__name__ for hook in hooks)]
    found = []
    for name, wanted in table.items():
        if name not in known:
            raise InputError(f"{path}: {unknown_name('requirement', name, known)}")
        texts = isinstance(wanted, list) and all(isinstance(item, str) for item in wanted)
        try:
            if name == "packages" and texts:
                for each in map(Requirement, wanted):
                    if each.marker or each.url:
                        raise ValueError("a marker or a URL is not allowed")
                    found.append(
                        Expectation(rule, canonicalize_name(each.name), str(each.specifier), True)
                    )
            elif texts:
                found.append(Expectation(rule, name, tuple(wanted)))
            elif isinstance(wanted, str) and name != "packages":
                found.append(Expectation(rule, name, str(SpecifierSet(wanted))))
            else:
                raise ValueError('write a list of strings, or a specifier such as ">=12.1"')
        except ValueError as error:
            raise InputError(f"{path}: {name}: {str(error).splitlines()[0]}") from error
    return found


def unmet(catalog: "Catalog", inspection: "Inspection", values: Values) -> Iterator[Draft]:
    asked = (package for package in catalog.expectations if inspection.goals.asks(package))
    for expectation in (each for package in asked for each in catalog.expectations[package]):
        have = _value(expectation, values)
        met = None if have is None else _meets(expectation, have, values)
        if met is None:
            reason = f"{expectation.name} is not known here"
            inspection.facts.skipped.append(Skipped(expectation.rule, reason))
        elif not met:
            rule, text = catalog.rules[expectation.rule], str(expectation)
            captures = {"requirement": text} | (
                {"needed_package": text} if expectation.is_package else {}
            )
            seen = Evidence(f"{expectation.name} is {' '.join(have or ()) or 'not installed'}")
            yield Draft(rule, values._with(captures), rule.severity, [seen], subject=text)


def _value(expectation: Expectation, values: Values) -> tuple[str, ...] | None:
    value: Value | None = values.get(INSTALLED if expectation.is_package else expectation.name)
    words = (value,) if isinstance(value, str) else value
    if words is None or not expectation.is_package:
        return words
    pairs = (word.partition("==") for word in words)
    return tuple(version for name, _, version in pairs if name == expectation.name)


def _meets(expectation: Expectation, have: tuple[str, ...], values: Values) -> bool | None:
    from packaging.specifiers import SpecifierSet
    from packaging.version import InvalidVersion, Version

    if not isinstance(expectation.wanted, str):
        return values._decide({expectation.name: expectation.wanted})
    try:
        wanted = SpecifierSet(expectation.wanted)
        return bool(have) and all(wanted.contains(Version(v), prereleases=True) for v in have)
    except InvalidVersion:
        return None
