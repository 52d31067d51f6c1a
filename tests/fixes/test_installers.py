"""The printed commands, run by the real pip and uv on small stand-ins for the packages."""

import json
import shutil

import pytest

from tests.fixes.project import NO_PROVIDER, RUNTIME, TORCH, Project

pytestmark = pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")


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


def test_what_pick_prints_for_a_uv_project_outlasts_a_sync(tmp_path, server):
    project = Project(tmp_path, server, "project", "torch")
    [choice] = json.loads(project.doctor("pick", "torch", "--gpu", "RTX 4090", "--json"))["picks"]
    project.do("\n".join(choice["routes"][0]["commands"]))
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
