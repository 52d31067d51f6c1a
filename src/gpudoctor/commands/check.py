"""`gpudoctor check`."""

from collections.abc import Iterable

from ..config import configure
from ..engine.checking import check_host
from ..model import Options, Report
from ..rules.catalog import load_catalog
from .target import open_target


def check(
    options: Options,
    *,
    root: str | None,
    service: str | None,
    snapshot: str | None,
    rule_folders: Iterable[str],
    no_config: bool,
    only: tuple[str, ...],
    ignore: tuple[str, ...],
    strict: bool,
) -> Report:
    host, options = open_target(options, root, service, snapshot)
    catalog = load_catalog(rule_folders)
    options, config = configure(catalog, host, options, no_config)
    only, ignore = only or config.only, ignore + config.ignore
    return check_host(catalog, host, options, only, ignore, strict or config.strict)
