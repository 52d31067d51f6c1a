"""torch, and the packages that go with one torch."""

from dataclasses import replace

from gpudoctor.plugin import Choice, Route, Wanted, picker

from ...base.versions import dotted, dotted_of
from ...data import packages as data
from ...data.torch import FIRST_NEW_ABI, INDEX, triton_beside
from ...frameworks.torch.facts import TorchAbi
from ...solver.families import FOR_PYPI_TORCH
from ...solver.model import DEFAULT, Want
from ...solver.requirements import requirement_of
from ...solver.search import solve
from ..setup.facts import Setup
from .plan import COMPANIONS, Plan, has_flash_attn_wheels, plan_for
from .routes import installs
from .wording import choice, conda_cuda, gpu_note, nothing, python_tag, reason

_FLASH_ATTN_WHEELS = (
    f"https://github.com/Dao-AILab/flash-attention/releases/download/v{data.FLASH_ATTN_RELEASE}"
)
_BUILD_TOOLS = ("setuptools", "wheel", "packaging", "psutil", "ninja")
_AGAINST_TORCH = ("--no-build-isolation",)
_GUIDES = {
    "vllm": "See https://docs.vllm.ai/en/stable/getting_started/installation/",
    "sglang": "See https://docs.sglang.io/docs/get-started/install",
}


def _tag(setup: Setup, plan: Plan) -> str:
    """A torch without a label came from PyPI or from conda."""
    is_unlabelled = plan.keeps_torch and "+" not in (setup.torch.version or "")
    return DEFAULT if is_unlabelled else plan.builds["torch"].variant


def _label(setup: Setup, plan: Plan) -> str:
    cuda, tag = plan.builds["torch"].cuda, _tag(setup, plan)
    if cuda and tag:
        return f"CUDA {cuda} ({tag})"
    return {"cpu": "CPU only", DEFAULT: "the one on PyPI"}.get(tag, tag)


def _why(setup: Setup, plan: Plan) -> str:
    if plan.keeps_torch:
        return f"It has to go with the installed {setup.torch.label}."
    return reason(setup.target, plan.builds["torch"])


def _torch_requirement(setup: Setup, plan: Plan) -> str:
    torch = plan.builds["torch"]
    return f"torch=={torch.version}" if plan.keeps_torch else requirement_of(torch, setup.target)


def _routes(
    setup: Setup,
    plan: Plan,
    *more: str,
    options: tuple[str, ...] = (),
    conda: tuple[str, ...] = (),
    pinned: bool = False,
) -> list[Route]:
    """Those that install torch, with more packages from its index."""
    # An installer leaves a torch that is already there alone, whatever the index.
    stale = [] if plan.keeps_torch else [name for name in COMPANIONS if name in setup.env.packages]
    requirement, tag, cuda = (
        f"torch=={plan.builds['torch'].version}" if pinned else _torch_requirement(setup, plan),
        _tag(setup, plan),
        plan.builds["torch"].cuda,
    )
    words = (requirement, *dict.fromkeys([*more, *stale[1:]]))
    on_conda = cuda and cuda.major >= 12 and requirement == "torch"
    return installs(
        setup,
        *words,
        *(triton_beside(tag) if setup.project_tool == "uv" else ()),
        index=f"{INDEX}/{tag}" if tag else "",
        torch_backend="" if tag.startswith("rocm") else tag,
        options=options,
        conda=("pytorch-gpu", *conda, conda_cuda(cuda.major)) if cuda and on_conda else (),
        replace=stale,
    )


def _torch_first(setup: Setup, plan: Plan, pinned: bool = False) -> list[Route]:
    """Those that come before a package that needs torch: none, if the installed one stays."""
    return [] if plan.keeps_torch else _routes(setup, plan, pinned=pinned)


def _from_pypi(setup: Setup, plan: Plan, *more: str) -> list[Route]:
    """For those who cannot reach PyTorch's index."""
    if (
        setup.torch.version
        or not plan.builds["torch"].cuda
        or _torch_requirement(setup, plan) != "torch"
    ):
        return []
    torch = solve(setup.target, [Want(family="torch")]).builds["torch"]
    remark = f"or from PyPI alone, for CUDA {torch.cuda}"
    routes = installs(setup, requirement_of(torch, setup.target), *more, remark=remark)
    return routes[:1] if torch.variant == DEFAULT else []


def _torch_plan(package: str, setup: Setup, wanted: Wanted) -> Plan | Choice:
    if (setup.target.vendor, setup.target.os) == ("amd", "windows") and not setup.torch_suits:
        return nothing(
            package, "AMD publishes the Windows builds itself: https://rocm.docs.amd.com"
        )
    plan = plan_for(package, setup, wanted)
    carrier = next(
        (name for name in FOR_PYPI_TORCH if isinstance(plan, Plan) and name in plan.builds), None
    )
    if carrier and package in (*COMPANIONS, "flash-attn"):
        routes = _engine(carrier, setup, wanted).routes
        return choice(
            package, f"the one that comes with {carrier}", f"{carrier} has its own.", routes
        )
    return plan


@picker("torch", "pytorch")
def torch(setup: Setup, wanted: Wanted) -> Choice:
    plan = _torch_plan("torch", setup, wanted)
    if isinstance(plan, Choice):
        return plan
    target, tag, notes = setup.target, _tag(setup, plan), []
    if setup.torch_suits:
        notes.append(f"The installed {setup.torch.label} suits too.")
    if target.vendor == "amd":
        notes.append("gpudoctor check --for torch then tells whether it has kernels for this GPU.")
    elif target.vendor == "nvidia" and _torch_requirement(setup, plan) == "torch":
        by_driver = solve(replace(target, capabilities=()), [Want(family="torch", variants=None)])
        newest = by_driver.builds["torch"].cuda
        is_same = (
            newest and plan.builds["torch"].cuda and newest.major == plan.builds["torch"].cuda.major
        )
        notes.append(
            "uv's --torch-backend=auto also does this job."
            if is_same
            else "Do not use uv's --torch-backend=auto: it goes by the driver, not by the GPU."
        )
    routes = [*_routes(setup, plan), *_from_pypi(setup, plan)]
    wheel = f"torch-{plan.builds['torch'].version}+{tag}-{python_tag(target)}-*.whl"
    return choice(
        "torch",
        _label(setup, plan),
        _why(setup, plan),
        routes,
        *notes,
        wheel=(tag and wheel) or None,
    )


def _from_its_index(package: str, setup: Setup, wanted: Wanted, *options: str) -> Choice:
    plan = _torch_plan(package, setup, wanted)
    if isinstance(plan, Choice):
        return plan
    version, tag = plan.builds[package].version, _tag(setup, plan)
    # No metadata of torchcodec's says which torch it is for.
    word = f"{package}=={version}" if package == "torchcodec" else package
    routes = _routes(setup, plan, word, options=options, conda=(package,))
    return choice(
        package,
        _label(setup, plan),
        _why(setup, plan),
        routes + (_from_pypi(setup, plan, package) if package in COMPANIONS else []),
        "Naming torch keeps the installer from replacing it." if plan.keeps_torch else None,
        gpu_note(package, setup.target),
        "It also needs FFmpeg's shared libraries." if package == "torchcodec" else None,
        wheel=f"{package}-{version}+{tag}-*.whl" if tag and package in COMPANIONS else None,
    )


@picker("torchvision")
def torchvision(setup: Setup, wanted: Wanted) -> Choice:
    return _from_its_index("torchvision", setup, wanted)


@picker("torchaudio")
def torchaudio(setup: Setup, wanted: Wanted) -> Choice:
    return _from_its_index("torchaudio", setup, wanted)


@picker("torchcodec")
def torchcodec(setup: Setup, wanted: Wanted) -> Choice:
    return _from_its_index("torchcodec", setup, wanted)


@picker("xformers")
def xformers(setup: Setup, wanted: Wanted) -> Choice:
    if setup.target.vendor not in ("nvidia", "amd"):
        return nothing("xformers", "It needs an NVIDIA or AMD GPU.")
    return _from_its_index("xformers", setup, wanted, "--only-binary", "xformers")


def _after_torch(package: str, setup: Setup, wanted: Wanted, *notes: str | None) -> Choice:
    """From PyPI, once the right torch is there."""
    plan = _torch_plan(package, setup, wanted)
    if isinstance(plan, Choice):
        return plan
    build, torch = plan.builds[package], plan.builds["torch"]
    # The same pin in both commands keeps the second from replacing torch with PyPI's.
    first = _torch_first(setup, plan, pinned=True)
    own = installs(setup, requirement_of(build, setup.target), f"torch=={torch.version}")
    label = f"{build.version}, with {torch.label}"
    return choice(
        package,
        label,
        _why(setup, plan),
        _after(first, own),
        gpu_note(package, setup.target),
        *notes,
    )


@picker("bitsandbytes")
def bitsandbytes(setup: Setup, wanted: Wanted) -> Choice:
    return _after_torch("bitsandbytes", setup, wanted)


@picker("unsloth")
def unsloth(setup: Setup, wanted: Wanted) -> Choice:
    return _after_torch("unsloth", setup, wanted)


@picker("deepspeed")
def deepspeed(setup: Setup, wanted: Wanted) -> Choice:
    note = "It compiles its operators when they first run, with an nvcc of torch's CUDA major."
    return _after_torch(
        "deepspeed", setup, wanted, note if setup.target.vendor == "nvidia" else None
    )


@picker("gsplat")
def gsplat(setup: Setup, wanted: Wanted) -> Choice:
    if setup.target.vendor != "nvidia":
        return nothing("gsplat", "It needs an NVIDIA GPU.")
    note = "It compiles its kernels when they first run, with an nvcc of torch's CUDA major."
    return _after_torch("gsplat", setup, wanted, note)


@picker("triton")
def triton(setup: Setup, wanted: Wanted) -> Choice:
    if setup.target.vendor not in ("nvidia", "amd", "intel") or setup.target.os != "linux":
        return nothing("triton", "Its wheels are for Linux, with a GPU.")
    plan = plan_for("torchvision", setup, wanted)
    if isinstance(plan, Choice):
        return replace(plan, package="triton")
    why = "torch needs one release of it, and installs that. Any other breaks torch.compile."
    needed = plan.builds["torch"].needs.get("triton", "")
    return choice(
        "triton",
        f"the one that comes with torch {needed}".strip(),
        why,
        _routes(setup, plan),
        gpu_note("triton", setup.target),
    )


def _compiled(package: str, setup: Setup, wanted: Wanted) -> Choice:
    if setup.target.vendor != "nvidia":
        return nothing(package, "Its kernels are for NVIDIA GPUs.")
    plan = _torch_plan(package, setup, wanted)
    if isinstance(plan, Choice):
        return plan
    torch = plan.builds["torch"]
    archs = ";".join(map(str, setup.target.capabilities))
    variables = {"TORCH_CUDA_ARCH_LIST": archs} if archs else {}
    build = installs(setup, data.REPOSITORIES[package], options=_AGAINST_TORCH, variables=variables)
    first = _torch_first(setup, plan)
    routes = _after(first, _after(installs(setup, *_BUILD_TOOLS), build))
    why = "PyPI has no current release of it, so it is compiled against torch."
    return choice(package, f"from source, for {torch.label}", why, routes, _nvcc_note(setup, plan))


def _nvcc_note(setup: Setup, plan: Plan) -> str | None:
    cuda, toolkit = plan.builds["torch"].cuda, setup.toolkit
    if cuda is None or (toolkit and toolkit.major == cuda.major):
        return None
    return f"Compiling needs nvcc {cuda.major}.x, and this machine has {toolkit or 'none'}."


@picker("pytorch3d")
def pytorch3d(setup: Setup, wanted: Wanted) -> Choice:
    return _compiled("pytorch3d", setup, wanted)


@picker("sageattention")
def sageattention(setup: Setup, wanted: Wanted) -> Choice:
    return _compiled("sageattention", setup, wanted)


@picker("flash-attn", "flash-attention")
def flash_attn(setup: Setup, wanted: Wanted, abi: TorchAbi | None) -> Choice:
    target, instead = setup.target, "torch's own scaled_dot_product_attention does the same job."
    if target.vendor != "nvidia" or target.os != "linux":
        return nothing("flash-attn", "Its wheels are for NVIDIA GPUs on Linux.", instead)
    plan = _torch_plan("flash-attn", setup, wanted)
    if isinstance(plan, Choice):
        return plan if plan.build else replace(plan, notes=(*plan.notes, instead))
    version, cuda = dotted(plan.builds["torch"].version), plan.builds["torch"].cuda
    if version is None or cuda is None:
        return nothing("flash-attn", f"The CUDA of {setup.torch.label} is not known.")
    series, tag = version.series, python_tag(target)
    new_abi = abi.is_new if abi and plan.keeps_torch else None
    if new_abi is None:
        new_abi = (series.parts, cuda.parts) >= FIRST_NEW_ABI
    combination = f"cu{cuda.major}torch{series}cxx11abi{str(new_abi).upper()}"
    release = f"{data.FLASH_ATTN_RELEASE}+{combination}"
    wheel = f"flash_attn-{release}-{tag}-{tag}-linux_{target.processor}.whl"
    first = _torch_first(setup, plan)
    oldest, newest = data.FLASH_ATTN_TORCH
    if (
        oldest <= series.parts <= newest
        and cuda.major == data.FLASH_ATTN_CUDA
        and has_flash_attn_wheels(target)
    ):
        routes = _after(first, installs(setup, f"{_FLASH_ATTN_WHEELS}/{wheel}"))
        held = (
            f"torch {series} is the newest that it has wheels for and that suits the {target.gpu}."
        )
        return choice(
            "flash-attn",
            combination,
            _why(setup, plan) if plan.keeps_torch else held,
            routes,
            wheel=wheel,
        )
    archs = ";".join(sorted({f"{capability.major}0" for capability in target.capabilities}))
    variables = {"MAX_JOBS": "4"} | ({"FLASH_ATTN_CUDA_ARCHS": archs} if archs else {})
    build = installs(setup, "flash-attn", options=_AGAINST_TORCH, variables=variables)
    pythons = " to ".join(str(dotted_of(*python)) for python in data.FLASH_ATTN_PYTHON)
    return choice(
        "flash-attn",
        f"{combination}, probably compiled here",
        f"Release {data.FLASH_ATTN_RELEASE} was built for torch {dotted_of(*oldest)} to "
        f"{dotted_of(*newest)}, CUDA {data.FLASH_ATTN_CUDA}, Python {pythons} and x86-64; "
        f"this is torch {series} for CUDA {cuda}.",
        _after(first, _after(installs(setup, *_BUILD_TOOLS), build)),
        "The installer looks for such a wheel first, and without one it compiles.",
        _nvcc_note(setup, plan),
        "gpudoctor pick torch flash-attn looks for a torch that has a wheel."
        if plan.keeps_torch
        else None,
        wheel=wheel,
    )


def _after(first: list[Route], routes: list[Route]) -> list[Route]:
    before = {route.tool: route.steps for route in first}

    def after(route: Route) -> Route:
        earlier = before.get(route.tool, ())
        return replace(route, steps=(*earlier, *(s for s in route.steps if s not in earlier)))

    return list(map(after, routes))


def _engine(package: str, setup: Setup, wanted: Wanted) -> Choice:
    target = setup.target
    if target.os != "linux":
        return nothing(package, "Its wheels are for Linux, which includes WSL.", _GUIDES[package])
    if target.vendor != "nvidia":
        why = "Its wheels on PyPI are for NVIDIA GPUs; other builds have their own indexes."
        return nothing(package, why, _GUIDES[package])
    plan = plan_for(package, setup, wanted)
    if isinstance(plan, Choice):
        return plan
    build, torch = plan.builds[package], plan.builds["torch"]
    requirement = requirement_of(build, target)
    index, options = f"{INDEX}/{torch.variant}" if torch.variant else "", ("--only-binary", package)
    if index and setup.project_tool:  # it takes each package from one index
        first = _routes(setup, plan, *COMPANIONS[1:], pinned=True)
        routes = _after(first, installs(setup, requirement, options=options))
    else:
        routes = installs(setup, requirement, extra_index=index, options=options)
    return choice(
        package,
        f"{requirement}, for CUDA {build.cuda}",
        reason(target, build),
        routes,
        "It replaces the installed torch with its own, so a fresh environment is best."
        if setup.torch.version
        else None,
    )


@picker("vllm")
def vllm(setup: Setup, wanted: Wanted) -> Choice:
    return _engine("vllm", setup, wanted)


@picker("sglang")
def sglang(setup: Setup, wanted: Wanted) -> Choice:
    return _engine("sglang", setup, wanted)
