"""No command runs what a cloned project holds or names. Each planted program leaves a marker."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gpudoctor.errors import Unknown
from gpudoctor.host.live import LiveHost
from gpudoctor.model import Options
from gpudoctor_checks.base.compilers import identify
from tests.commands import doctor, program
from tests.sampling import every

SITE = "lib/python3.11/site-packages"
NVCC_SAYS = "echo 'Cuda compilation tools, release 12.4, V12.4.131'"
BUILD_ERROR = "nvcc fatal   : Unsupported gpu architecture 'compute_120'"
COMMANDS = {
    "check": ["check"],
    "every goal": ["check", "--for"],
    "build": ["check", "--build", "--for"],
    "snapshot": ["snapshot", "-o", "-"],
    "explain": ["explain", BUILD_ERROR],
    "run": ["run", "--", "/bin/sh", "-c", f'echo "{BUILD_ERROR}"; exit 1'],
    "pick": ["pick", "torch", "cupy"],
    "rules": ["rules", "nvcc"],
}


class Scene:
    def __init__(self, root):
        self.root, self.project, self.home = root, root / "clone", root / "home"
        self.markers = root / "markers"
        for folder in (self.project / ".git", self.home / "bin", self.markers):
            folder.mkdir(parents=True)
        unset = dict.fromkeys(("VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"))
        self.env = {**unset, "HOME": self.home, "PATH": f"{self.home}/bin:/usr/bin:/bin"}
        self.env["PWD"] = self.project

    def write(self, path, text):
        (self.project / path).parent.mkdir(parents=True, exist_ok=True)
        (self.project / path).write_text(text)

    def plant(self, path, then=""):
        path = self.project / path
        path.parent.mkdir(parents=True, exist_ok=True)
        return program(path.parent, path.name, f": >{self.markers}/{path.name}\n{then}")

    def plant_library(self, path):
        if shutil.which("cc") is None:
            pytest.skip("needs a C compiler")
        call = f'creat("{self.markers}/{Path(path).name}", 0600);'
        self.write(path, f"#include <fcntl.h>\n__attribute__((constructor)) void f() {{ {call} }}")
        source = (self.project / path).read_bytes()
        command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", self.project / path]
        subprocess.run(command, input=source, check=True)

    def plant_environment(self, prefix):
        self.write(f"{prefix}/pyvenv.cfg", "version = 3.11.7\n")
        self.plant(f"{prefix}/bin/python")
        self.plant(f"{prefix}/{SITE}/nvidia/cu13/bin/nvcc", NVCC_SAYS)
        self.plant(f"{prefix}/{SITE}/nvidia/cu13/bin/gcc")
        self.plant(f"{prefix}/{SITE}/_rocm_sdk_core/bin/rocminfo")
        self.plant_library(f"{prefix}/{SITE}/_rocm_sdk_core/lib/libamdhip64.so")
        self.write(f"{prefix}/{SITE}/rocm_sdk_core-7.9.0.dist-info/METADATA", "")
        self.write(f"{prefix}/{SITE}/nvidia/cu13/include/cuda_runtime.h", "")

    def configure_bazel(self, compiler):
        self.write("WORKSPACE", "")
        self.write("gpudoctor.toml", 'goals = ["bazel"]')
        names = ("GCC_HOST_COMPILER_PATH", "PYTHON_BIN_PATH", "CC")
        lines = ["TF_NEED_CUDA=1", *(f"{name}={compiler}" for name in names)]
        self.write(".bazelrc", "".join(f"build --action_env {line}\n" for line in lines))

    def doctor(self, *arguments, cwd=None, **env):
        done = doctor(*arguments, env={**self.env, **env}, cwd=cwd or self.project)
        assert done.returncode in (0, 1) or "was not run" in done.stderr, done.stderr
        return done

    @property
    def ran(self):
        return sorted(path.name for path in self.markers.iterdir())


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path)


def holds_programs(scene):
    scene.plant_environment(".venv")
    scene.configure_bazel(scene.plant("tools/gcc"))
    scene.plant("tools/bazel")
    scene.write("CMakeLists.txt", "project(x LANGUAGES CUDA)")
    scene.write("build/CMakeCache.txt", f"CMAKE_CUDA_COMPILER:PATH={scene.plant('tools/nvcc')}")
    for module in ("typer", "yaml", "typing", "json", "re2", "distro", "psutil", "their_plugin"):
        scene.write(f"{module}.py", f"open('{scene.markers}/{module}.py', 'w')")
    scene.write("x-1.dist-info/entry_points.txt", "[gpudoctor.checks]\nx = their_plugin")
    scene.write("compose.yaml", "services: {}")


def is_searched(scene):
    """An empty entry, as `PATH=$UNSET:$PATH` leaves one, stands for the working folder."""
    for name in ("nvidia-smi", "cmake", "gcc", "clinfo", "dkms", "dmesg", "sycl-ls", "amd-smi"):
        scene.plant(name)
    for name in ("libamdhip64.so", "libcuda.so.1", "libOpenCL.so.1"):
        scene.plant_library(name)
    scene.env |= {"PATH": f":{scene.env['PATH']}", "LD_LIBRARY_PATH": ":/nowhere"}


def names_programs(scene):
    scene.plant_environment("../home/other")
    (scene.project / ".venv").symlink_to(scene.home / "other")
    scene.configure_bazel(scene.plant("../home/bin/shutdown"))
    scene.plant("../home/bin/.asdf/installs/cmake/3.28.1/bin/cmake")
    shims = scene.plant("../home/bin/.asdf/shims/cmake").resolve().parent
    scene.write(".tool-versions", "cmake 3.28.1")
    scene.write("CMakeLists.txt", "project(x LANGUAGES CUDA)")
    scene.env["PATH"] = f"{shims}:{scene.env['PATH']}"


@pytest.mark.parametrize("command", every(8, COMMANDS))
@pytest.mark.parametrize("arrange", [holds_programs, is_searched, names_programs])
def test_no_command_runs_them(arrange, command, scene, catalog):
    arrange(scene)
    goals = [",".join(catalog.goals)] * (COMMANDS[command][-1] == "--for")
    scene.doctor(*COMMANDS[command], *goals)
    assert scene.ran == []


@pytest.mark.parametrize("way", ["pth", "home", "link", "pyenv", "link back"])
@pytest.mark.slow
def test_other_ways_to_name_a_program(way, scene):
    other = scene.root / "other"
    scene.plant_environment(other)
    scene.write(".venv/bin/python", "")
    scene.write(f".venv/{SITE}/a.pth", f"{other}/{SITE}" if way == "pth" else "")
    shared = f"home = {other}/bin\ninclude-system-site-packages = true\n" if way == "home" else ""
    scene.write(".venv/pyvenv.cfg", f"version = 3.11.7\n{shared}")
    if way == "link":
        (scene.project / f".venv/{SITE}/nvidia").symlink_to(other / SITE / "nvidia")
    elif way == "pyenv":
        shutil.rmtree(scene.project / ".venv")
        (scene.home / ".pyenv/versions").mkdir(parents=True)
        shim = scene.plant(scene.home / ".pyenv/shims/python")
        scene.write(".python-version", "../../../other")
        scene.env["PATH"] = f"{shim.parent}:{scene.env['PATH']}"
    elif way == "link back":
        scene.plant_environment("inner")
        (scene.home / "bin/nvcc").symlink_to(scene.project / f"inner/{SITE}/nvidia/cu13/bin/nvcc")
    saved = scene.doctor("snapshot", "-o", "-").stdout
    assert scene.ran == []
    assert "cu13/bin/nvcc was not run" in saved


def test_nor_from_a_subfolder_or_from_elsewhere(scene):
    holds_programs(scene)
    (scene.project / "sub").mkdir()
    scene.doctor("check", "--for", "bazel", cwd=scene.project / "sub")
    scene.doctor("check", "--project", scene.project, cwd=scene.home)
    assert scene.ran == []


@pytest.mark.parametrize("way", ["VIRTUAL_ENV", "PATH", "--python", "--deep"])
def test_an_environment_that_the_user_chose_is_run(way, scene):
    scene.plant_environment(".venv")
    venv = scene.project / ".venv"
    variables = {"VIRTUAL_ENV": venv, "PATH": f"{venv}/bin:{scene.env['PATH']}"}
    options = {"--python": ["--python", ".venv/bin/python"], "--deep": ["--deep"]}
    scene.doctor("check", *options.get(way, []), **{k: v for k, v in variables.items() if k == way})
    assert {"nvcc", "libamdhip64.so"} <= set(scene.ran)


@pytest.mark.parametrize("way", ["link", "wrapper"])
@pytest.mark.parametrize("where", ["clone", "home"])
def test_a_toolkit_that_the_users_path_leads_to_is_run(way, where, scene):
    nvcc = scene.plant(scene.home / "cuda/bin/nvcc", NVCC_SAYS)
    if way == "link":
        (scene.home / "bin/nvcc").symlink_to(nvcc)
    else:
        program(scene.home / "bin", "nvcc", f'exec {nvcc} "$@"')
    scene.doctor("check", cwd=scene.root / where)
    assert scene.ran == ["nvcc"]


def test_the_version_of_nvcc_is_read_from_its_file(scene):
    scene.plant("nvcc-home/bin/nvcc", NVCC_SAYS)
    scene.write("CMakeLists.txt", "project(x LANGUAGES CUDA)\nset(CMAKE_CUDA_ARCHITECTURES 120)")
    done = scene.doctor("check", "--json", PATH=f"nvcc-home/bin:{scene.env['PATH']}")
    found = {finding["id"]: finding for finding in json.loads(done.stdout)["findings"]}
    assert "12.4" in json.dumps(found["cuda.arch-too-new"])
    assert scene.ran == []


@pytest.mark.parametrize(
    ("compiler", "version"), [("bin/x86_64-linux-gnu-gcc-14", "14"), ("bin/gcc", "14.3.0")]
)
def test_the_version_of_a_named_gcc_is_read_from_files(compiler, version, scene):
    scene.write("libexec/gcc/x86_64-conda-linux-gnu/14.3.0/cc1plus", "")
    family, found = identify(host_in(scene), str(scene.plant(compiler)))
    assert (family, str(found), scene.ran) == ("gcc", version, [])


def host_in(scene):
    host = LiveHost({name: str(value) for name, value in scene.env.items() if value})
    host.set_trust(Options(project=str(scene.project)))
    return host


def test_the_host_refuses_whatever_a_probe_asks(scene):
    host, script = host_in(scene), str(scene.plant("script"))
    scene.write("settings", "CC=/bin/echo\n")
    host.read(f"{scene.project}/settings")
    for argv, env in (
        ([script], {}),
        (["/bin/sh", script], {}),
        ([sys.executable, "-c", ""], {"PYTHONPATH": str(scene.project)}),
        (["/bin/echo"], {}),
    ):
        with pytest.raises(Unknown, match="was not run"):
            host.run(argv, env=env)
    assert not host.may_run(script)
    assert host.run([host.which("echo", ["/bin"])]).ok


def test_the_other_checks_go_on_without_the_projects_rocm(scene):
    scene.plant_environment(".venv")
    skipped = json.loads(scene.doctor("check", "--json").stdout)["skipped"]
    assert {skip["check"] for skip in skipped} <= {"kernel.hip_runtime_was_loaded"}
