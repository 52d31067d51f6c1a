"""Of the ways to install a project, the one that suits the machine best."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from gpudoctor.plugin import probe

from ...base.cuda_releases import misfit_rule
from ...base.places import ASIDE, depth_in
from ...base.torch_builds import build_of
from ...data.torch import VENDOR_OF_FLAVOUR
from ...manifests.assessment import Assessment
from ...manifests.model import Installation
from ...solver.model import Target
from ...solver.search import is_pin
from ..setup.facts import Setup
from .facts import Manifests, Role, Way, Ways

_HARDWARE = {
    "nvidia": r"cuda\d*|cu\d+x?|nvidia|gpu|cublas|blackwell",
    "amd": r"rocm\d*|amd|hip|radeon",
    "intel": r"xpu|intel|ipex|sycl|openvino|oneapi",
    "none": r"cpu|cpuonly",
    "other": r"npu|ascend|hpu|gaudi|tpu|musa|dml|directml|mps|metal|mlx|coreml|vulkan|jetson|l4t",
}
_SYSTEMS = {
    "linux": r"linux|ubuntu|wsl",
    "windows": r"win(dows|32|64)?",
    "macos": r"mac(os)?|osx|darwin|apple",
}
# An exported conda environment names its system's runtime.
_RUNTIMES = {"vs2015-runtime": "windows", "ucrt": "windows", "ld-impl-linux-64": "linux"}
_CUDA_LABEL = r"cu\d+"
_VENDORS = {**VENDOR_OF_FLAVOUR, "cpu": "none"}
_PLAIN_WORD = (
    r"requ[ie]re?ments?|reqs?|txt|in|toml|ya?ml|py\d*|cfg|lock|pyproject|setup|pixi|uv|poetry|pylock"
    r"|env(ironment)?|conda|base|main|core|common|default|prod(uction)?|runtime|pip|freeze|\d+"
    r"|(py)?torch|versions?|pinned|(docker|container)file|docker|devcontainer|devops"
)
_FOR_DEVELOPERS = r"dev(elop(ment)?)?|tests?|testing|docs?|lint|ci|build|bench(mark)?s?"


@probe
def ways(manifests: Manifests, setup: Setup) -> Ways:
    every = list(_assessed(manifests, setup))
    # A project with nothing of its own at the top keeps it in one of its folders or extras.
    own = [way for way in every if way.role in ("main", "variant")] or _promoted(every)
    if not own:
        return Ways(tuple(every))
    best_by_tool = [_best(group, setup.target) for group in _by_tool(own)]
    # An image is a way of its own only where the project has no other.
    best = min(
        best_by_tool, key=lambda way: (_tool_of(way) == "docker", _distance(way, setup.target))
    )
    failing = [
        way
        for way in every
        if way is not best and _should_be_told(way, best, best_by_tool, setup.target)
    ]
    return Ways(tuple(every), best, tuple(failing))


def _assessed(manifests: Manifests, setup: Setup) -> Iterator[Way]:
    target = setup.target
    included = {
        path for each in manifests.installations for path in each.files if path != each.path
    }
    for each in manifests.installations:
        relative = posixpath.relpath(each.path, manifests.folder)
        is_near = depth_in(manifests.folder, each.path) == 0 or relative.startswith("requirements/")
        stem = relative if each.tool == "docker" else posixpath.basename(relative)
        words = re.findall(r"[a-z0-9]+", f"{stem} {each.option.removeprefix('group:')}".lower())
        system = next((os for os, names in _SYSTEMS.items() if _has(words, names)), None)
        processor = "aarch64" if _has(words, "arm64|aarch64") else None
        exported = {_RUNTIMES.get(entry.name) for entry in each.entries if entry.conda_build}
        if {system, *exported} - {None, target.os} or (processor and target.processor == "x86_64"):
            continue
        compiles = any(entry.compiles in ("yes", "maybe") for entry in each.entries)
        major = setup.toolkit.major if setup.toolkit and compiles else None
        assessment = Assessment(
            _with_siblings(each, manifests), replace(target, preferred_cuda=major)
        )
        if not (assessment.builds or assessment.conflicts):
            continue
        # "gpu" is for NVIDIA unless another word says more.
        named = [vendor for vendor, names in _HARDWARE.items() if _has(words, names)][-1:]
        role: Role = "optional"
        if not is_near and (each.tool != "docker" or re.search(ASIDE, relative)):
            role = "nested"
        elif named or system:
            role = "variant"
        elif each.path in included or all(re.fullmatch(_PLAIN_WORD, word) for word in words):
            role = "main"
        name = f"{relative} ({each.option.replace(':', ' ')})" if each.option else relative
        yield Way(assessment, role, name, named[0] if named else None)


def _with_siblings(installation: Installation, manifests: Manifests) -> Installation:
    """The project's own extension is built, whichever file its packages come from."""
    folder = posixpath.dirname(installation.path)
    own = [
        entry
        for other in manifests.installations
        if other.path == f"{folder}/setup.py" != installation.path and not other.option
        for entry in other.entries
        if entry.compiles in ("yes", "maybe") and not entry.text
    ]
    is_docker = installation.tool == "docker"
    return (
        installation if is_docker else replace(installation, entries=(*installation.entries, *own))
    )


def _has(words: Sequence[str], pattern: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in words)


def _promoted(every: Sequence[Way]) -> list[Way]:
    def is_for_users(way: Way) -> bool:
        words = re.findall(r"[a-z]+", posixpath.basename(way.name).lower())
        is_plain = way.hardware or all(re.fullmatch(_PLAIN_WORD, word) for word in words)
        is_aside = re.search(ASIDE, way.name) or _has(words, _FOR_DEVELOPERS)
        if way.hardware == "other":  # such as a converter for Core ML
            return False
        return not is_aside and bool(is_plain or way.role != "nested")

    usable = list(filter(is_for_users, every))
    return [way for way in usable if way.name.count("/") == min(w.name.count("/") for w in usable)]


def _tool_of(way: Way) -> str:
    return {"pixi": "conda", "uv": "pip", "poetry": "pip"}.get(
        tool := way.assessment.installation.tool, tool
    )


def _by_tool(own: Sequence[Way]) -> list[list[Way]]:
    return [
        [way for way in own if _tool_of(way) == tool] for tool in dict.fromkeys(map(_tool_of, own))
    ]


def _best(group: Sequence[Way], target: Target) -> Way:
    """A loose list beside a pinned one describes the same install, so the pinned one counts."""
    pinned = [way for way in group if _is_pinned(way) or way.role == "variant"]
    covered = {
        way.assessment.framework for way in pinned if _is_for(way, target) or way.role == "main"
    }
    rest = [way for way in group if way in pinned or way.assessment.framework not in covered]
    return min(rest, key=lambda way: _distance(way, target))


def _is_pinned(way: Way) -> bool:
    return any(
        is_pin(want.specifier)
        for family, want in way.assessment.wants.items()
        if family == way.assessment.framework
    )


def _is_for(way: Way, target: Target) -> bool:
    return way.hardware in (None, target.vendor)


def _distance(way: Way, target: Target) -> tuple[object, ...]:
    """How far it is from using this machine's GPU."""
    assessment = way.assessment
    kinds = {conflict.kind for conflict in assessment.conflicts}
    framework = assessment.builds.get(assessment.framework or "")
    is_for = _VENDORS.get(framework.flavour or "") if framework else None
    label = re.search(_CUDA_LABEL, way.name)
    cuda = build_of(label[0])[1] if label else None
    misfits = (
        cuda and len(cuda.parts) > 1 and any(misfit_rule(cuda, gpu) for gpu in target.capabilities)
    )
    change = assessment.changes[0].builds if assessment.changes else {}
    return (
        not _is_for(way, target),
        assessment.framework is None,
        "vendor" in kinds or is_for not in (None, target.vendor),
        bool(kinds - {"python"}) or bool(misfits),
        bool(kinds),
        bool(assessment.hopeless),
        len(assessment.broken_pins(change)),
        not any(entry.lock for entry in assessment.installation.entries),
        way.hardware is None,
        "-r" not in assessment.installation.command,
        len(way.name),
    )


def _should_be_told(way: Way, best: Way, best_by_tool: Sequence[Way], target: Target) -> bool:
    assessment = way.assessment
    conflicts = [conflict for conflict in assessment.conflicts if conflict.kind != "vendor"]
    if not conflicts or not _is_for(way, target):
        return False
    if way.role in ("optional", "nested"):
        # It is installed on top of the rest, or with a Python of its own, so only its pins count.
        named = (
            c
            for c in conflicts
            if {c.build.family, (c.other or c.build).family} <= {*assessment.wants}
        )
        return any(c.kind != "python" and assessment.is_sure(c) for c in named)
    if way in best_by_tool:
        return not re.search(_CUDA_LABEL, way.name)
    if not (way.hardware or best.hardware):
        return any(map(assessment.is_sure, conflicts))
    # Beside a file for this hardware, the plain one is an alternative for what both of them name.
    return way.role == "main" and any(
        c.build.family not in best.assessment.builds for c in conflicts
    )
