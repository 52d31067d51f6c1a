"""The commands that replace torch with the build that suits the machine."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gpudoctor.plugin import Fix, Values, installer, make_fix

from ....base.requirement_files import admits
from ....data.torch import INDEX, JETPACK_6_INDEX, VENDOR_OF_FLAVOUR, triton_beside

if TYPE_CHECKING:
    from ....solver.model import Build

# is_available() is true even for a build with no kernels for the GPU, so this runs one.
_VERIFY = """{{python}} -c 'import torch; print(torch.ones(1, device="{device}") + 1)'"""


@installer("torch")
def install_torch(_component: str, values: Values) -> Iterator[Fix]:
    return _routes(values.known("gpu_vendor") or _vendor_in_use(values) or "nvidia", values)


@installer("newer-torch")
def install_newer(_component: str, values: Values) -> Iterator[Fix]:
    """For the vendor of the installed build, since the machine may only build for a GPU."""
    vendor = _vendor_in_use(values) or values.known("gpu_vendor") or "nvidia"
    return _routes(vendor, values, upgrade=True)


@installer("torch-for-nvidia")
def install_for_nvidia(_component: str, values: Values) -> Iterator[Fix]:
    return _routes("nvidia", values)


@installer("torch-for-amd")
def install_for_amd(_component: str, values: Values) -> Iterator[Fix]:
    return _routes("amd", values)


@installer("torch-for-intel")
def install_for_intel(_component: str, values: Values) -> Iterator[Fix]:
    return _routes("intel", values)


@installer("torch-without-conda")
def install_without_conda(_component: str, values: Values) -> Iterator[Fix]:
    """Removing conda's package deletes files of pip's too."""
    step = {"pip": ["torch{?=={{torch_version}}?}"], "index": "{?{{torch_index}}?}"}
    yield make_fix(values, "", [{**step, "replaces": [], "conda_replaces": ["pytorch"]}])


def _vendor_in_use(values: Values) -> str | None:
    return VENDOR_OF_FLAVOUR.get(values.known("torch_flavour") or "")


def _routes(vendor: str, values: Values, upgrade: bool = False) -> Iterator[Fix]:
    if vendor == "apple":
        yield _with_pip(values, "from PyPI", None, "mps")
    elif jetpack := values.known("jetpack"):
        yield _for_jetson(values, jetpack)
    elif values.known("on_jetson") == "yes":
        yield from (_for_jetson(values, release) for release in ("6", "4 or 5"))
    elif vendor == "amd" and values.known("os") == "windows":
        yield Fix("from AMD's own index for Windows; see https://rocm.docs.amd.com")
    elif torch := _suitable_build(vendor, values, upgrade):
        yield from _for_build(values, *torch)


def _for_jetson(values: Values, jetpack: str) -> Fix:
    if jetpack != "6":
        guide = "https://docs.nvidia.com/deeplearning/frameworks/install-pytorch-jetson-platform"
        return Fix(f"for JetPack {jetpack}, from NVIDIA: {guide}")
    step = {"pip": ["torch", "torchvision"], "index": JETPACK_6_INDEX, "replaces": []}
    summary = "for JetPack 6.1 and 6.2 (Python 3.10), from the Jetson AI Lab's index"
    return make_fix(values, summary, [step], _verify(values, "cuda"))


def _suitable_build(vendor: str, values: Values, upgrade: bool) -> "tuple[Build, str] | None":
    """The build, and its requirement. Keeping the release keeps what was compiled for it."""
    from ....solver.from_values import target_of
    from ....solver.model import Want
    from ....solver.requirements import requirement_of
    from ....solver.search import solve

    target, installed = target_of(values, vendor), values.known("torch_version")
    companions = [Want(family=name, variants=None) for name in _packages(values)[1:]]
    keeps = installed and vendor == "nvidia" and not upgrade
    for specifier in (f"=={installed}", "") if keeps else ("",):
        want = Want(family="torch", specifier=specifier, variants=None)
        torch = solve(target, [want, *companions]).builds.get("torch")
        if torch and torch.variant and not specifier:
            is_no_gain = upgrade and installed and not admits(f">{installed}", torch.version or "")
            return None if is_no_gain else (torch, requirement_of(torch, target))
        if torch and torch.variant and torch.is_offered and admits(specifier, torch.version or ""):
            return torch, f"torch{specifier}"
    return None


def _for_build(values: Values, torch: "Build", requirement: str) -> Iterator[Fix]:
    tag, cuda = torch.variant, torch.cuda
    if cuda is None:
        device = {"xpu": "xpu", "cpu": "cpu"}.get(tag, "cuda")
        yield _with_pip(values, f"({tag})", tag, device, requirement)
        return
    if values.known("torch_from_conda") == "yes" and cuda.major >= 12:
        step = {"conda": ["pytorch-gpu", f"cuda-version>={cuda.major}.0,<{cuda.major + 1}"]}
        summary = f"for CUDA {cuda.major} from conda-forge"
        yield make_fix(values, summary, [step], _verify(values, "cuda"))
    yield _with_pip(values, f"for CUDA {cuda} ({tag})", tag, "cuda", requirement)


def _is_absent(values: Values) -> bool:
    inspected = values.known("torch_from_conda") is not None
    return inspected and not values.known("torch_packages") and not values.known("torch_version")


def _packages(values: Values) -> list[str]:
    usual = "torch" if _is_absent(values) else "torch torchvision torchaudio"
    return (values.known("torch_packages") or usual).split()


def _with_pip(
    values: Values, summary: str, tag: str | None, device: str, requirement: str = "torch"
) -> Fix:
    packages = _packages(values)
    wanted = [requirement, *packages[1:]]
    index = f"{INDEX}/{tag}" if tag else None
    if values.known("uv_project"):
        wanted += triton_beside(tag or "")
    step: dict[str, object] = {"pip": wanted, "index": index or ""}
    if values.known("torch_from_conda") == "yes":
        step |= {"replaces": [], "conda_replaces": ["pytorch", *packages[1:]]}
    elif not _is_absent(values):
        stale, fresh = _wheels_for_another_cuda(values, tag or "")
        step |= {"replaces": stale, "shares": fresh}
    return make_fix(values, summary, [step], _verify(values, device))


def _wheels_for_another_cuda(values: Values, tag: str) -> tuple[list[str], list[str]]:
    """The installed wheels that share a folder with those of this build, and the latter."""
    wheels = (values.known("suffixed_cuda_wheels") or "").split() if tag.startswith("cu") else []
    stale = [name for name in wheels if not tag.startswith(name[-4:])]
    return stale, [name[:-4] + tag[:4] for name in stale]


def _verify(values: Values, device: str) -> str:
    return values.command(_VERIFY.replace("{device}", device))
