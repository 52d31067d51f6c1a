"""Saying what a check could not read."""

from collections.abc import Iterable

from gpudoctor.plugin import Options, Problem, Unknown

_SHOWN = 5


def absent_from_project(files: str, options: Options) -> str:
    where = f" in {options.project}" if options.project else ""
    return f"no {files} was found{where}, so no project was checked; name one with --project"


def skip_for(reasons: Iterable[str]) -> list[Problem]:
    """What a check returns so that it is listed as skipped when there is any reason."""
    unique = list(dict.fromkeys(reasons))
    if unique:
        more = [f"and {len(unique) - _SHOWN} more"] if len(unique) > _SHOWN else []
        raise Unknown("; ".join([*unique[:_SHOWN], *more]))
    return []
