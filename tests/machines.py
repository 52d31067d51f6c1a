"""Builds the machines that fixtures/ describes. fixtures/README.md gives the format."""

import re
from dataclasses import asdict
from fnmatch import fnmatchcase
from pathlib import Path

import tomli

from gpudoctor.engine.checking import check_host
from gpudoctor.errors import Unknown
from gpudoctor.host.records import Run
from gpudoctor.host.rooted import RootedHost
from gpudoctor.model import Options
from tests import binaries

FIXTURES = Path(__file__).parents[1] / "fixtures"
SYSTEM = {
    "os": "linux",
    "machine": "x86_64",
    "kernel": "6.8.0-45-generic",
    "uid": 1000,
    "gids": [1000],
    "cwd": "/home/dev",
}


def describe(name):
    return expand(tomli.loads((FIXTURES / "machines" / f"{name}.toml").read_text("utf-8")))


def expand(description):
    """Lay a description over the parts that it includes."""
    merged = {}
    for part in description.get("include", ()):
        values = {"part": part} if isinstance(part, str) else part
        text = (FIXTURES / "parts" / f"{values['part']}.toml").read_text("utf-8")
        defaults = re.findall(r'^# @(\w+)@ = "(.*)"$', text, re.MULTILINE)
        for key, value in {**dict(defaults), **values}.items():
            text = text.replace(f"@{key}@", str(value))
        merged = overlay(merged, expand(tomli.loads(text)))
    return overlay(merged, {k: v for k, v in description.items() if k != "include"})


def overlay(lower, upper):
    merged = dict(lower)
    for key, value in upper.items():
        merged[key] = {**lower.get(key, {}), **value} if isinstance(value, dict) else value
    return merged


class FixtureHost(RootedHost):
    """Real files under a temporary root, with the environment and the tools' output made up."""

    _kernel_folders = ()

    def __init__(self, root, description):
        self.description = description
        Path(root).mkdir(parents=True, exist_ok=True)
        for path, content in description.get("files", {}).items():
            if content is not False:
                create(Path(root, path.lstrip("/")), content)
        super().__init__(str(root))

    def _stat(self, path):
        answer = super()._stat(path)
        content = self.description.get("files", {}).get(path)
        if answer and isinstance(content, dict) and "device" in content:
            answer.update(kind="device", gid=content.get("gid", 0), access=content["device"])
            answer["mode"] = content.get("mode", 0o666 if content["device"] == "rw" else 0o660)
        if answer and self._is_unreadable(path):
            answer["access"] = answer["access"].replace("r", "")
        return answer

    def _is_unreadable(self, path):
        patterns = self.description.get("access", {}).get("unreadable", ())
        return any(fnmatchcase(self._realpath(path), pattern) for pattern in patterns)

    def _open(self, path):
        if self._is_unreadable(path) and self._stat(path):
            raise Unknown(f"{path} cannot be read: Permission denied")
        return super()._open(path)

    def _realpath(self, path):
        return re.sub(r"^/(?=[A-Z]:)", "", super()._realpath(path))  # a Windows drive

    def _env(self, name):
        value = self.description.get("env", {}).get(name, False)
        return None if value is False else value

    def _system(self):
        return {**SYSTEM, **self.description.get("system", {})}

    def _resources(self):
        return {"cpus": 16, "memory": 64 << 30, **self.description.get("resources", {})}

    def _run(self, launch, *key):
        command = " ".join([Path(launch.argv[0]).name, *launch.argv[1:]])
        for pattern, run in reversed(self.description.get("runs", {}).items()):
            if any(fnmatchcase(text, pattern) for text in (command, " ".join(key))):
                return asdict(Run(**{"status": "exited", "code": 0, **run}))
        return asdict(Run("missing"))


def create(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content, "utf-8")
    elif "link" in content:
        path.symlink_to(content["link"])
    elif "folder" in content:
        path.mkdir(exist_ok=True)
    elif "elf" in content:
        path.write_bytes(binaries.elf(**content["elf"]))
        path.chmod(0o755)
    elif "hex" in content:
        path.write_bytes(bytes.fromhex(content["hex"]))
    elif "cache" in content:
        path.write_bytes(binaries.loader_cache(content["cache"]))
    else:
        path.write_text(content.get("program", ""), "utf-8")
        path.chmod(0o755)


def options_of(description):
    options = {"no_kernel": True, "project": "/home/dev", **description.get("options", {})}
    return Options(**{**options, "goals": tuple(options.get("goals", ()))})


def check(catalog, root, description, **selection):
    description = expand(description)
    return check_host(catalog, FixtureHost(root, description), options_of(description), **selection)
