"""From a missing file to its component, and from a component to the commands that install it."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from gpudoctor.plugin import Fix, Unknown, Values, derived, installer, make_fix

Table = Mapping[str, Any]


@derived
def component(missing_file: str, values: Values) -> str | None:
    """The component with the most specific pattern for the file, with or without its folders."""
    parts = re.split(r"[\\/]+", missing_file.lower())
    endings = ["/".join(parts[start:]) for start in range(len(parts))][-4:]
    matches = [
        (len(pattern.replace("*", "")), name)
        for name, table in values.components.items()
        for pattern in table.get("files", ())
        if any(fnmatchcase(ending, pattern.lower()) for ending in endings)
    ]
    return max(matches, key=lambda match: match[0])[1] if matches else None


@derived
def component_title(component: str, values: Values) -> str | None:
    return values.components.get(component, {}).get("title")


@derived
def component_owner(missing_file: str, component: str | None = None) -> str:
    return "known" if component else "none"


@installer()
def install(component: str, values: Values) -> Iterator[Fix]:
    return install_table(values.components.get(component, {}), values)


@installer("wheel-for-wanted-cuda")
def install_wheel_beside(_component: str, values: Values) -> Iterator[Fix]:
    """The libraries of two CUDA majors have other names, so both can be on the library path."""
    return _wheel((values.known("wanted_cuda") or "").partition(".")[0], values)


@installer("wheel-for-installed-cuda")
def install_wheel_for_packages(_component: str, values: Values) -> Iterator[Fix]:
    """For the CUDA of the Python packages, which need not be the toolkit's."""
    return _wheel(values.known("wheel_cuda") or values.known("cuda_major") or "", values)


def _wheel(major: str, values: Values) -> Iterator[Fix]:
    table = pinned(values.components.get(values.known("component") or "", {}), cuda_major=major)
    is_offered = (
        major.isdigit() and int(major) >= 11 and values.known("python_is_isolated") == "yes"
    )
    fix = _route("pip", _specialised(table, values, "pip"), values) if is_offered else None
    yield replace(fix, summary="") if fix else Fix("")


def pinned(table: Table, **versions: str) -> Table:
    """The table with these version numbers in place of the variables of their names."""
    settled = {key: part for key, part in table.items() if key.partition("=")[0] not in versions}
    for name, version in versions.items():
        settled.update(table.get(f"{name}={version}", {}))
    text = json.dumps(settled)
    for name, version in versions.items():
        text = text.replace("{{" + name + "}}", version)
    result: Table = json.loads(text)
    return result


def install_table(table: Table, values: Values) -> Iterator[Fix]:
    """An environment of the user's own is less invasive to change than the system, so it leads."""
    manager = values.known("python_manager")
    isolated = manager in ("uv", "conda") or values.known("python_is_isolated") == "yes"
    environment = {"conda": ["conda", "pip"], None: ["pip", "conda"]}.get(manager, ["pip"])
    system = ["system"] if values.known("os") in (None, "linux") else []
    # A distribution's own Python takes packages from PyPI only as a last resort.
    routes = (
        system
        if manager == "system"
        else environment + system
        if isolated
        else system + environment
    )
    found, remark = False, ""
    for route in (*routes, *(route for route in ("pip", "conda") if route not in routes)):
        if route == "system" and (package := _unpublished(table, values)):
            remark = f" (the repository for this release has no {package})"
        elif route in routes or not found:
            with suppress(Unknown):
                if fix := _route(route, _specialised(table, values, route), values):
                    yield replace(fix, summary=fix.summary + remark)
                    found, remark = True, ""


def _unpublished(table: Table, values: Values) -> str | None:
    """The packages that the vendor's repository lacks, such as a toolkit older than the system."""
    with suppress(Unknown):
        table = _specialised(table, values, "system")
        manager = values.text("package_manager") or ""
        if manager == "pacman":  # Arch needs no vendor's repository
            return None
        packages = map(values.fill, table.get(manager, ()))
        lacking = values.get(f"{table.get('repository')}_repository_lacks") or ()
        absent = (p for p in packages if any(fnmatchcase(p, each) for each in lacking))
        return " or ".join(package.partition("=")[0] for package in absent) or None
    return None


def _specialised(table: Table, values: Values, route: str) -> Table:
    """The table, with the differences for this distribution and these values laid over it."""
    merged = dict(table)
    for key, differences in table.items():
        if isinstance(differences, dict):
            name, _, wanted = key.rpartition("=")
            applies = route == "system" or name not in ("", "package_manager")
            if applies and values.text(name or "distro") == wanted:
                merged.update(_specialised(differences, values, route))
    return merged


def _route(route: str, table: Table, values: Values) -> Fix | None:
    tool = values.text("package_manager") or "" if route == "system" else route
    if route == "system" and values.known("distro") and not values.known("package_manager"):
        return None
    packages = tuple(map(values.fill, table.get(tool, ())))
    if not packages:
        return None
    if route == "pip" and "pip_replaces" in table:
        step = {"pip": ["{{packages}}"], "index": table.get("pip_index", "")}
        step |= {"replaces": table["pip_replaces"], "shares": table.get("pip_shares", ())}
        return make_fix(values, "", [step], packages=tuple(" ".join(packages).split()))
    steps: list[Table] = [{tool: ["{{packages}}"]}]
    if route == "system":
        summary = f"with {tool}"
        steps[:0] = _repository(table.get("repository"), tool, values)
    elif route == "pip":
        summary = "from PyPI"
        steps += _wheel_steps(table)
    else:
        channel = values.fill(table.get("conda_channel", ""))
        summary = f"from the conda channel {channel}" if channel else "from conda-forge"
        steps = [{**steps[0], "channel": channel}]
    steps += table.get(f"{route}_then", ())
    if table.get("for_cmake") and route != "system":
        steps.append(_cmake_prefix(table.get("pip_module") if route == "pip" else None))
    return make_fix(values, summary, steps, packages=packages)


def _cmake_prefix(module: str | None) -> Table:
    """CMake reads neither CPATH nor LIBRARY_PATH when it looks for a file."""
    folder = _folder_of(module) if module else "{{conda_prefix|$CONDA_PREFIX}}"
    return {"prepend": {"CMAKE_PREFIX_PATH": folder}, "optional": True}


def _folder_of(module: str) -> str:
    return "{{site_packages}}/" + module.replace(".", "/")


def _wheel_steps(table: Table) -> Iterator[Table]:
    """A wheel's files are on no search path, and it lacks the link that -lNAME needs."""
    if not (module := table.get("pip_module")):
        return
    folder = _folder_of(module)
    found = f"WHEEL=$({{{{python}}}} -c 'import {module} as m; print(m.__path__[0])')"

    def prepend(name: str, part: str, first: str = "") -> Table:
        command = f'{first}export {name}="$WHEEL/{part}${{{name}:+:${name}}}"'
        return {"prepend": {name: f"{folder}/{part}"}, "otherwise": command}

    yield prepend("LD_LIBRARY_PATH", "lib", f"{found} &&\n")
    if link := table.get("pip_link"):
        command = f'(cd "$WHEEL/lib" && ln -sf {link}.[0-9]* {link})'
        yield {"link": f"{folder}/lib/{link}", "scope": "environment", "otherwise": command}
        yield from (prepend("LIBRARY_PATH", "lib"), prepend("CPATH", "include"))


def _repository(name: str | None, tool: str, values: Values) -> Iterator[Table]:
    if name and values.known(f"{name}_repository") != "yes":
        table = _specialised(values.components.get(f"{name}-repository", {}), values, "system")
        if commands := table.get(f"{tool}_commands"):
            yield {"repository": commands, "manager": tool}
