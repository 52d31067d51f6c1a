"""Which CUDA toolkit a fix should install or switch to."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from gpudoctor.plugin import Fix, Values, installer, make_fix

from ....base.cuda_releases import misfit_rule
from ....base.derive.components import install_table, pinned
from ....base.versions import Dotted, dotted
from ....data.cuda import FIRST_ON_CONDA
from ....data.generated import table

_ARCHIVE = "https://developer.nvidia.com/cuda-toolkit-archive"


@installer("cuda-for-driver")
def install_for_driver(_component: str, values: Values) -> Iterator[Fix]:
    return _toolkit_of(values, values.known("driver_toolkit") or values.known("ptx_limit_cuda"))


@installer("cuda-for-torch")
def install_for_torch(_component: str, values: Values) -> Iterator[Fix]:
    return _toolkit_of(values, values.known("torch_cuda"))


@installer("cuda-for-arch")
def install_for_arch(_component: str, values: Values) -> Iterator[Fix]:
    wanted = values.known("arch_last_cuda") if values.known("arch_state") == "dropped" else None
    first, driver = (dotted(values.known(name)) for name in ("arch_first_cuda", "driver_toolkit"))
    # The last of CUDA 11 runs on the same drivers as the first, and is easier to come by.
    usual = dotted("11.8") if first and first.major <= 11 else None
    newest = max(filter(None, (first, driver or usual)), default=None)
    return _toolkit_of(values, wanted or (newest.text if newest else None))


@installer("cuda-toolkit")
def install_toolkit(component: str, values: Values) -> Iterator[Fix]:
    wanted = dotted(values.known("cuda_version") or values.known("torch_cuda"))
    if module := _module_for(values, wanted):
        yield _loading(module)
    else:
        yield from install_table(values.components[component], values)


@installer("cuda-nvcc")
def install_nvcc(component: str, values: Values) -> Iterator[Fix]:
    return install_toolkit(component, values)


@installer("cuda-of-needed-major")
def install_major(_component: str, values: Values) -> Iterator[Fix]:
    return _toolkit_that(lambda version: str(version.major) == values.known("needed_major"), values)


@installer("newer-cuda")
def install_newer(_component: str, values: Values) -> Iterator[Fix]:
    """At least the release that the log asks for, or else later than the one in use."""
    if least := dotted(values.known("least_cuda")):
        yield from _toolkit_that(lambda version: version >= least, values, least.major)
    elif in_use := dotted(values.known("cuda_version")):
        yield from _toolkit_that(lambda version: version > in_use.series, values)


def _toolkit_that(
    is_wanted: Callable[[Dotted], bool], values: Values, major: int | None = None
) -> Iterator[Fix]:
    """One that also suits the GPU, the driver and torch: an installed one, or else of `major`."""
    names = ("compute_capability", "driver_toolkit", "torch_cuda")
    gpu, driver, torch = (dotted(values.known(name)) for name in names)

    def suits(version: Dotted) -> bool:
        return (
            is_wanted(version)
            and not (gpu and misfit_rule(version, gpu))
            and not (driver and version.major > driver.major)
            and not (torch and version.major != torch.major)
        )

    pairs = (each.partition("=") for each in values.get("cuda_toolkits") or ())
    installed = [(version.series, folder) for text, _, folder in pairs if (version := dotted(text))]
    if found := max((each for each in installed if suits(each[0])), default=None):
        steps = [{"set": {"CUDA_HOME": "{{folder}}"}}, {"prepend": {"PATH": "$CUDA_HOME/bin"}}]
        summary = f"(CUDA {found[0].text} is in {found[1]})"
        yield make_fix(values, summary, steps, "nvcc --version", folder=found[1])
    elif released := sorted(filter(suits, filter(None, map(dotted, table("toolkits"))))):
        released = [version for version in released if version.major == major] or released
        # Only up to the driver's own version can the driver compile a toolkit's PTX.
        served = [version for version in released if not driver or version <= driver]
        yield from _toolkit_of(values, (served[-1] if served else released[0]).text)


def _loading(module: str) -> Fix:
    return Fix(f"by loading the module {module}", (f"module load {module}",), "nvcc --version")


def _module_for(values: Values, wanted: Dotted | None) -> str | None:
    """The nearest of the wanted major that compiles for the GPU, or else the newest that runs."""
    gpu, driver = (dotted(values.known(name)) for name in ("compute_capability", "driver_cuda"))
    usable = {
        name: version.series
        for name in (values.known("cuda_modules") or "").split()
        if (version := dotted(name.rpartition("/")[2]))
        and not (gpu and misfit_rule(version, gpu))
        and (
            version.major == wanted.major if wanted else not driver or version.major <= driver.major
        )
    }
    return max(
        usable,
        key=lambda name: (wanted is not None and usable[name] <= wanted.series, usable[name]),
        default=None,
    )


def _toolkit_of(values: Values, version: str | None) -> Iterator[Fix]:
    if release := dotted(version):
        if module := _module_for(values, release):
            yield _loading(module)
            return
        version = release.series.text
        component = values.components["cuda-toolkit"]
        component = pinned(
            component,
            cuda_version=version,
            cuda_dashed=version.replace(".", "-"),
            cuda_major=str(release.major),
        )
        if release.parts < FIRST_ON_CONDA:
            component = {**component, "conda": []}
        for fix in [*install_table(component, values)] or [Fix(f"from {_ARCHIVE}")]:
            yield replace(fix, summary=f"(CUDA {version}) {fix.summary}", verify="nvcc --version")
