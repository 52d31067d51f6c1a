"""The printed commands, run by the real pip and uv on small stand-ins for the packages."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.commands import doctor
from tests.fixes.index import publish, serving

pytestmark = pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")
PYTORCH = "https://download.pytorch.org"
NO_PROVIDER = "Specified provider 'CUDAExecutionProvider' is not in available provider names"
RUNTIME = "import onnxruntime; print(onnxruntime.BUILD)"
TORCH = "import numpy, torch; print(torch.BUILD, numpy.BUILD)"


@pytest.fixture
def server(tmp_path):
    def module(index, name, folder, version, build, *requires):
        files = {f"{folder}/__init__.py": f"BUILD = {build!r}"}
        publish(tmp_path / "www" / index, name, version, files, requires)

    module("simple", "onnxruntime", "onnxruntime", "1.20.0", "cpu")
    module("simple", "onnxruntime-gpu", "onnxruntime", "1.20.0", "gpu")
    module("simple", "whisper", "whisper", "1.0", "any", "onnxruntime")
    module("simple", "numpy", "numpy", "1.26", "old")
    module("simple", "torch", "torch", "2.13.0+cpu", "cpu", "numpy")
    for tag in ("cu130", "cu132"):
        module(f"whl/{tag}", "torch", "torch", f"2.13.0+{tag}", "cuda", "numpy")
        module(f"whl/{tag}", "numpy", "numpy", "2.0", "new")
    with serving(tmp_path / "www") as server:
        yield server


class Project:
    def __init__(self, folder, server, tool, *packages, settings=""):
        self.folder, self.server, self.tool = folder / "my project", server, tool
        self.folder.mkdir()
        index = f"{server.url}/simple"
        self.env = {
            "PATH": f"{os.path.dirname(shutil.which('uv'))}:/usr/bin:/bin",
            "HOME": str(folder),
            "VIRTUAL_ENV": str(self.folder / ".venv"),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": index,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "UV_NO_SYSTEM_CONFIG": "1",
        }
        (folder / ".config/uv").mkdir(parents=True)
        # An index that is named on the command line takes the place of this one.
        (folder / ".config/uv/uv.toml").write_text(f'index-url = "{index}"\n')
        python, names = sys._base_executable, " ".join(packages)
        if tool == "pip":
            self.do(f"{python} -m venv .venv; .venv/bin/python -m pip install {names}")
        elif tool == "uv":
            self.do(f"uv venv -p {python}; uv pip install {names}")
        else:
            head = '[project]\nname = "demo"\nversion = "1"\nrequires-python = ">=3.10"\n'
            (self.folder / "pyproject.toml").write_text(head + settings)
            self.do(f"uv add -p {python} {names}")

    def run(self, script, *options):
        return subprocess.run(
            ["bash", *options, "-c", script.replace(PYTORCH, self.server.url)],
            cwd=self.folder,
            env=self.env,
            capture_output=True,
            text=True,
        )

    def do(self, script):
        done = self.run(script, "-e")
        assert done.returncode == 0, f"{script}\n{done.stderr}"
        return done.stdout.strip()

    def python(self, code):
        start = "uv sync -q; uv run" if self.tool == "project" else ""
        return self.do(f"{start} .venv/bin/python -c '{code}'")

    def doctor(self, *arguments):
        options = ["--no-kernel"] if arguments[0] == "check" else []
        done = doctor(*arguments, *options, env=self.env, cwd=self.folder)
        assert done.returncode in (0, 1), done.stderr
        return done.stdout

    def fix(self, log):
        return json.loads(self.doctor("explain", log, "--json"))["findings"][0]["fixes"][0]

    def state(self):
        paths = (path for path in self.folder.rglob("*") if "__pycache__" not in path.parts)
        return {path: path.read_bytes() for path in paths if path.is_file()}


@pytest.mark.parametrize("tool", ["pip", "uv", "project"])
@pytest.mark.slow
def test_onnxruntime_is_replaced_or_left_as_it_was(tmp_path, server, tool):
    project = Project(tmp_path, server, tool, "onnxruntime")
    script, before = project.doctor("explain", NO_PROVIDER, "--format", "script"), project.state()

    server.is_down = lambda: True
    assert project.run(script).returncode != 0
    assert project.run("\n".join(project.fix(NO_PROVIDER)["commands"])).returncode != 0
    assert project.state() == before

    # The index goes out of reach again as soon as the old package is removed.
    server.is_down = lambda: not any(project.folder.glob(".venv/lib/*/*/onnxruntime-1*"))
    project.do(script)
    assert project.python(RUNTIME) == "gpu"
    assert "No problems found" in project.doctor("check", "--only", "onnxruntime")
    assert not (project.folder / "gpudoctor-wheels").exists()


def test_uv_without_a_cache_downloads_again(tmp_path, server):
    project = Project(tmp_path, server, "uv", "onnxruntime")
    project.env["UV_NO_CACHE"] = "1"
    project.do(project.doctor("explain", NO_PROVIDER, "--format", "script"))
    assert project.python(RUNTIME) == "gpu"


@pytest.mark.parametrize("settings", ["", "[tool.uv]\npackage = false\n"])
def test_a_package_that_another_requires_stays_out_of_a_uv_project(tmp_path, server, settings):
    project = Project(tmp_path, server, "project", "whisper", settings=settings)
    script = project.doctor("explain", NO_PROVIDER, "--format", "script")
    for _twice in range(2):
        project.do(script)
        assert project.python(f"import whisper; {RUNTIME}") == "gpu"
        assert not any(project.folder.glob(".venv/lib/*/*/onnxruntime-1*"))


def test_check_repairs_what_uv_sync_left_broken(tmp_path, server):
    project = Project(tmp_path, server, "project", "onnxruntime")
    project.do("uv pip install onnxruntime-gpu; uv sync")
    assert project.run(f".venv/bin/python -c '{RUNTIME}'").returncode != 0
    project.do(project.doctor("check", "--only", "onnxruntime", "--format", "script"))
    assert project.python(RUNTIME) == "cpu"


@pytest.mark.parametrize("tool", ["pip", "uv", "project"])
@pytest.mark.slow
def test_torch_is_replaced_alone_or_left_as_it_was(tmp_path, server, tool):
    project = Project(tmp_path, server, tool, "torch")
    script = project.doctor("check", "--build", "--for", "torch", "--format", "script")
    before = project.state()

    server.is_down = lambda: True
    assert project.run(script).returncode != 0
    assert project.state() == before

    server.is_down = lambda: False
    for _twice in range(2):
        project.do(script)
        assert project.python(TORCH) == "cuda old"


def test_a_uv_project_that_cannot_take_the_build_stays_as_it_was(tmp_path, server):
    settings = '[tool.uv]\nconstraint-dependencies = ["torch==2.13.0+cpu"]\n'
    project = Project(tmp_path, server, "project", "torch", settings=settings)
    script = project.doctor("check", "--build", "--for", "torch", "--format", "script")
    before = project.state()
    assert "No solution" in project.run(script).stderr
    assert project.state() == before


def test_a_projects_own_overrides_are_left_for_the_user_to_extend(tmp_path, server):
    settings = "[tool.uv]\noverride-dependencies = []\n"
    project = Project(tmp_path, server, "project", "whisper", settings=settings)
    fix = project.fix(NO_PROVIDER)
    assert fix["commands"] == []
    file, entry = project.folder / "pyproject.toml", fix["summary"].split('"')[1]
    file.write_text(file.read_text().replace("dependencies = []", f'dependencies = ["{entry}"]'))
    project.do("\n".join(project.fix(NO_PROVIDER)["commands"]))
    assert project.python(RUNTIME) == "gpu"
