"""The packages that do not need torch."""

from collections.abc import Sequence
from dataclasses import replace

from gpudoctor.plugin import Choice, Wanted, picker

from ...base.fatbin import Targets
from ...data import packages as data
from ...data.cuda import CUDNN_BEFORE_TURING
from ...solver.families import family_of
from ...solver.model import Build, Want
from ...solver.requirements import requirement_of
from ...solver.search import solve
from ..setup.facts import Setup
from .plan import plan_for
from .routes import installs
from .wording import choice, conda_cuda, cpu_reason, cuda_reason, nothing, python_tag, reason

_TURING = (7, 5)
_WSL = "On Windows it uses a GPU only inside WSL; run the doctor there."


def _cudnn_cap(setup: Setup) -> tuple[str, ...]:
    return (CUDNN_BEFORE_TURING,) if setup.target.oldest_gpu < _TURING else ()


def _for_cpu(package: str, setup: Setup, note: str | None = None, name: str = "") -> Choice:
    routes = installs(setup, name or package, conda=(name or package,))
    return choice(package, "CPU only", cpu_reason(setup.target), routes, note)


def _build(package: str, setup: Setup, wanted: Wanted) -> Build | Choice:
    plan = plan_for(package, setup, wanted)
    return plan if isinstance(plan, Choice) else plan.builds[package]


def _for_cuda(
    setup: Setup,
    build: Build,
    *more: str,
    upgrade: bool = False,
    conda: Sequence[str] = (),
    notes: Sequence[str | None] = (),
    wheel: str | None = None,
) -> Choice:
    """It takes the place of the family's other builds, since they share a folder."""
    assert build.cuda
    others = [n for n in setup.env.packages if family_of(n) == build.family or n == build.family]
    stale = [n for n in others if n != build.name and not n.startswith("jax")]
    words = (requirement_of(build, setup.target), *more)
    on_conda = (*conda, conda_cuda(build.cuda.major)) if conda else ()
    routes = installs(setup, *words, upgrade=upgrade, conda=on_conda, replace=stale and others)
    label = (
        f"{build.name} for CUDA {build.cuda.major}"
        if build.name != build.family
        else f"CUDA {build.cuda.major}"
    )
    return choice(build.family, label, reason(setup.target, build), routes, *notes, wheel=wheel)


@picker("jax", "jaxlib")
def jax(setup: Setup, wanted: Wanted) -> Choice:
    target = setup.target
    if target.vendor not in ("nvidia", "amd") or target.os != "linux":
        return _for_cpu("jax", setup, _WSL if target.os == "windows" else None)
    build = _build("jax", setup, wanted)
    if isinstance(build, Choice):
        return build
    if build.cuda is None:
        rocm, routes = f"ROCm {data.JAX_ROCM}", installs(setup, requirement_of(build, target))
        return choice("jax", rocm, reason(target, build), routes, f"It uses the system's {rocm}.")
    wheel = f"jax_cuda{build.cuda.major}_plugin-*-{python_tag(target)}-*.whl"
    conda = ("jax", "jaxlib=*=*cuda*")
    return _for_cuda(setup, build, *_cudnn_cap(setup), upgrade=True, conda=conda, wheel=wheel)


@picker("tensorflow")
def tensorflow(setup: Setup, wanted: Wanted) -> Choice:
    target = setup.target
    if (target.vendor, target.platform) != ("nvidia", "linux x86_64"):
        notes = {"amd": "AMD publishes tensorflow-rocm itself: https://rocm.docs.amd.com"}
        return _for_cpu(
            "tensorflow", setup, _WSL if target.os == "windows" else notes.get(target.vendor or "")
        )
    build = _build("tensorflow", setup, wanted)
    if isinstance(build, Choice):
        return build
    has_code = isinstance(build.gpus, Targets) and all(
        map(build.gpus.has_code_for, target.capabilities)
    )
    torch_cuda = setup.torch.cuda
    remarks = (
        None
        if has_code
        else "The driver may have to compile its kernels for this GPU at first, which is slow.",
        "Its cuDNN wheel overwrites that of the installed torch: use another environment."
        if torch_cuda and build.cuda and torch_cuda.major != build.cuda.major
        else None,
    )
    return _for_cuda(setup, build, *_cudnn_cap(setup), conda=("tensorflow=*=cuda*",), notes=remarks)


@picker("cupy")
def cupy(setup: Setup, wanted: Wanted) -> Choice:
    if setup.target.vendor != "nvidia":
        guide = "For ROCm, see https://docs.cupy.dev/en/stable/install.html"
        return nothing(
            "cupy",
            "Its wheels need an NVIDIA GPU.",
            guide if setup.target.vendor == "amd" else None,
        )
    build = _build("cupy", replace(setup, is_old_jetson=False), wanted)
    if isinstance(build, Choice):
        return build
    note = None if build.extras else f"It needs the CUDA {build.cuda} toolkit on the system."
    wheel = f"{build.name.replace('-', '_')}-*-{python_tag(setup.target)}-*.whl"
    return replace(
        _for_cuda(setup, build, conda=("cupy",), notes=[note], wheel=wheel), build=build.name
    )


@picker("onnxruntime", "onnxruntime-gpu")
def onnxruntime(setup: Setup, wanted: Wanted) -> Choice:
    target = setup.target
    if target.vendor in ("amd", "intel"):
        # All its builds install one folder, so another must go first.
        names = ("", "-gpu", "-directml", "-openvino", "-migraphx", "-rocm")
        present = [f"onnxruntime{n}" for n in names if f"onnxruntime{n}" in setup.env.packages]
        provider = {"amd": "migraphx", "intel": "openvino"}[target.vendor]
        name = f"onnxruntime-{'directml' if target.os == 'windows' else provider}"
        why = f"It is the build for the {target.gpu}."
        needs = "It uses the system's ROCm and MIGraphX." if name.endswith("migraphx") else None
        return choice("onnxruntime", name, why, installs(setup, name, replace=present), needs)
    if target.vendor != "nvidia":
        return _for_cpu("onnxruntime", setup)
    build = _build("onnxruntime", setup, wanted)
    if isinstance(build, Choice):
        return build
    note = "Call onnxruntime.preload_dlls() before the first session, so that it finds them."
    return _for_cuda(
        setup, build, *_cudnn_cap(setup), conda=("onnxruntime=*=*cuda*",), notes=[note]
    )


@picker("tensorrt")
def tensorrt(setup: Setup, wanted: Wanted) -> Choice:
    if setup.target.vendor != "nvidia":
        return nothing("tensorrt", "It needs an NVIDIA GPU.")
    build = _build("tensorrt", setup, wanted)
    return build if isinstance(build, Choice) else _for_cuda(setup, build)


@picker("faiss", "faiss-gpu")
def faiss(setup: Setup, wanted: Wanted) -> Choice:
    if (setup.target.vendor, setup.target.platform) != ("nvidia", "linux x86_64"):
        return _for_cpu("faiss", setup, name="faiss-cpu")
    build = _build("faiss", setup, wanted)
    note = (
        "Remove faiss-cpu first, since the two share a folder."
        if "faiss-cpu" in setup.env.packages
        else None
    )
    return build if isinstance(build, Choice) else _for_cuda(setup, build, notes=[note])


def _with_ctranslate2(package: str, setup: Setup, wanted: Wanted) -> Choice:
    target = setup.target
    if target.vendor != "nvidia" or target.processor != "x86_64":
        return replace(_for_cpu(package, setup), routes=tuple(installs(setup, package)))
    plan = plan_for(package, setup, wanted)
    if isinstance(plan, Choice):
        return plan
    engine = plan.builds["ctranslate2"]
    assert engine.cuda
    major = engine.cuda.major
    words = dict.fromkeys(
        requirement_of(plan.builds[name], target) for name in (package, "ctranslate2")
    )
    libraries = (f"nvidia-cublas-cu{major}", *(_cudnn_cap(setup) or (data.CTRANSLATE2_CUDNN,)))
    note = "It does not look in those wheels: put their lib folders on the library path."
    routes = installs(setup, *words, *(libraries if major == 12 else ()))
    return choice(
        package,
        f"CUDA {major}",
        reason(target, engine),
        routes,
        note if major == 12 else f"It needs cuBLAS and cuDNN for CUDA {major} on the system.",
    )


@picker("ctranslate2")
def ctranslate2(setup: Setup, wanted: Wanted) -> Choice:
    return _with_ctranslate2("ctranslate2", setup, wanted)


@picker("faster-whisper")
def faster_whisper(setup: Setup, wanted: Wanted) -> Choice:
    return _with_ctranslate2("faster-whisper", setup, wanted)


@picker("llama-cpp-python")
def llama_cpp_python(setup: Setup) -> Choice:
    name, target = "llama-cpp-python", setup.target
    tag, switch = {
        "amd": ("hip-radeon" if target.os == "windows" else data.LLAMA_CPP_ROCM_TAG, "HIP"),
        "intel": ("vulkan", "VULKAN"),
        "apple": ("metal", "METAL"),
    }.get(target.vendor or "", ("cpu", ""))
    why = f"It is the build for the {target.gpu}." if switch else cpu_reason(target)
    note = "It uses the system's ROCm." if tag == data.LLAMA_CPP_ROCM_TAG else None
    if target.vendor == "nvidia":
        # Its wheels use the system's CUDA libraries, so a toolkit that is there decides.
        have = setup.toolkit.major if setup.toolkit else None
        found = solve(replace(target, preferred_cuda=have), [Want(family=name, variants=None)])
        if (build := found.builds.get(name)) and build.cuda:
            major = build.cuda.major
            tag, switch, why = data.LLAMA_CPP_CUDA_TAGS[major], "CUDA", cuda_reason(target, major)
            note = (
                None
                if major == have
                else f"It needs the CUDA {major} runtime and cuBLAS on the system."
            )
        else:
            tag, switch = "vulkan", "VULKAN"
            why = f"Its CUDA wheels do not suit the {target.gpu} with this driver."
    stale = [name] if name in setup.env.packages else []
    # PyPI has only its source, which would quietly compile for the CPU.
    index, options = f"{data.LLAMA_CPP_INDEX}/{tag}", ("--only-binary", name)
    routes = installs(setup, name, extra_index=index, options=options, replace=stale)
    if switch and target.os != "windows":
        routes += installs(
            setup,
            name,
            options=("--no-cache-dir",),
            replace=stale,
            variables={"CMAKE_ARGS": f"-DGGML_{switch}=on"},
            remark="or, where no wheel fits, compile it",
        )[:1]
    return choice(name, tag, why, routes, note)
