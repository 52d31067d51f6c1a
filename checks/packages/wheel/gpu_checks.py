"""The planned builds against the driver and the GPUs."""

import re
from collections.abc import Iterator

from gpudoctor.plugin import Evidence, Problem, check

from ...base.facts import Loader, PythonEnv
from ...manifests.problems import problems_of, toolkit_problems
from ...nvidia.cuda.facts import Toolkits
from ...nvidia.driver.facts import NvidiaGpus
from ..setup.facts import Setup
from .facts import Plan

_BRINGS_CUDA = re.compile(r"(?i)nvidia[-_]|cuda[-_]toolkit|torch")


@check
def builds_suit_the_machine(plan: Plan, setup: Setup) -> Iterator[Problem]:
    if plan.assessment is None:
        return
    # A wheel's own files outrank the tables.
    opened = {item.name for item in plan.items if item.binaries and item.binaries.targets}
    for problem in problems_of(plan.assessment):
        if problem.rule != "wheel.no-code-for-gpu" or problem.values["package"] not in opened:
            yield problem
    if plan.assessment.installation.tool != "docker":
        yield from toolkit_problems(plan.assessment, setup.toolkit)


@check
def wheels_have_code_for_the_gpus(plan: Plan, gpus: NvidiaGpus) -> Iterator[Problem]:
    for item in plan.items:
        targets = item.binaries.targets if item.binaries else ()
        unserved = [
            (gpu, capability)
            for gpu, capability in gpus.with_capability
            if targets and not any(each.serves(capability) for each in targets)
        ]
        for gpu, capability in unserved[:1]:
            widest = max(targets, key=lambda each: len(each.machine_code))
            yield Problem(
                "wheel.no-code-for-gpu",
                item.seen(f"has code for {widest}"),
                Evidence(f"{gpu.name} has compute capability {capability}"),
                subject=item.name,
                severity=None if len(unserved) == len(gpus.with_capability) else "warning",
                package=item.name,
                capability=capability,
            )


@check
def cuda_libraries_are_there(
    plan: Plan, loader: Loader, toolkits: Toolkits, env: PythonEnv
) -> Iterator[Problem]:
    for item in plan.items:
        needs = item.binaries.needs if item.binaries else ()
        name = next((n for n in needs if re.fullmatch(r"libcu(dart|blas)\.so\.\d+", n)), None)
        others = (*item.requires, *(other.name for other in plan.items), *env.packages)
        if name is None or name in (loader.cache or ()) or any(map(_BRINGS_CUDA.match, others)):
            continue
        major = int(name.rpartition(".")[2])
        if not any(toolkit.version and toolkit.version.major == major for toolkit in toolkits.all):
            seen = item.seen(f"needs {name}, and neither brings nor requires it")
            yield Problem(
                "wheel.cuda-libraries-missing", seen, package=item.name, needed_major=major
            )
