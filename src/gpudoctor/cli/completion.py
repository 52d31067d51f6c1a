"""The names that the shell may complete."""


def goal_names(incomplete: str) -> list[str]:
    from ..rules.catalog import load_catalog

    return sorted(name for name in load_catalog().goals if name.startswith(incomplete))


def areas_and_rules(incomplete: str) -> list[str]:
    """Areas at first, since there are hundreds of rules; an area's rules once it is spelled out."""
    from ..rules.catalog import load_catalog

    rules = load_catalog().rules.values()
    areas = {rule.area for rule in rules}
    names = areas | {rule.id for rule in rules if incomplete.startswith(rule.area)}
    return sorted(name for name in names if name.startswith(incomplete))


def package_names(incomplete: str) -> list[str]:
    from ..packs import Packs

    names = (hook.mark.title.split()[0] for hook in Packs().hooks("picker"))
    return sorted(name for name in names if name.startswith(incomplete))
