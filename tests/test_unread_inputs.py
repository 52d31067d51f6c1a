"""An input that a check could not read is listed as skipped, and a healthy one is not."""

import pytest

import gpudoctor
from gpudoctor.config import configure
from gpudoctor.model import Options
from gpudoctor.rules.catalog import load_catalog
from tests.docker.projects import DEVEL, RUNTIME
from tests.machines import FixtureHost, check, describe
from tests.wheel.test_with import UV_LOCK

PROJECT = "/home/dev/app"
PADDING = "# a comment\n" * 90_000  # over 1 MB
COMFYUI = {"comfy/model_management.py": "", "requirements.txt": ""}
MIX_LOCK = '"xla": {:hex, :xla, "%s", "abc"},\n'


@pytest.fixture
def examine(catalog, tmp_path):
    def run(files, *goals, unreadable=(), with_files=()):
        description = {
            "include": ["ubuntu", "venv", "nvidia", "cuda", "torch-cuda", "cmake"],
            "options": {"goals": goals, "project": PROJECT, "with_files": with_files},
            "files": {f"{PROJECT}/{name}": text for name, text in {"README": "", **files}.items()},
            "access": {"unreadable": [f"{PROJECT}/{name}" for name in unreadable]},
        }
        report = check(catalog, tmp_path / "root", description)
        assert not any(skip.crashed for skip in report.skipped)
        return report

    return run


def reasons(report):
    return " | ".join(dict.fromkeys(skip.reason for skip in report.skipped))


@pytest.mark.parametrize(
    ("goal", "wanted"),
    [
        ("docker", "no Dockerfile"),
        ("cmake", "no CMakeLists.txt"),
        ("llama.cpp", "no CMakeLists.txt"),
        ("bazel", "no Bazel workspace"),
        ("xla", "mix.lock"),
    ],
)
def test_a_goal_without_its_files(goal, wanted, examine):
    assert wanted in reasons(examine({}, goal))


INPUTS = [
    ("docker", "Dockerfile", {}),
    ("docker", "compose.yaml", {}),
    ("docker", ".env", {"compose.yaml": "services: {}"}),
    ("cmake", "CMakeLists.txt", {}),
    ("bazel", ".bazelrc", {"WORKSPACE": ""}),
    ("bazel", ".bazeliskrc", {"WORKSPACE": ""}),
    ("torch-extension", "setup.py", {}),
    ("cmake", "build/CMakeCache.txt", {"CMakeLists.txt": ""}),
    ("xla", "mix.lock", {"WORKSPACE": ""}),
    ("comfyui", "requirements.txt", COMFYUI),
    ("comfyui", "custom_nodes/a/requirements.txt", COMFYUI),
]


@pytest.mark.parametrize("fault", ["none", "unreadable", "too large"])
@pytest.mark.parametrize(("goal", "name", "others"), INPUTS)
def test_a_file_that_cannot_be_read_whole(goal, name, others, fault, examine):
    text = PADDING * 8 if fault == "too large" else DEVEL * (name == "Dockerfile")
    report = examine({**others, name: text}, goal, unreadable=[name] * (fault == "unreadable"))
    if fault == "none":
        assert reasons(report) == ""
    else:
        assert f"{PROJECT}/{name}" in reasons(report)


@pytest.mark.parametrize(
    ("goal", "files", "wanted"),
    [
        ("docker", {"Dockerfile": "# to do"}, "has no FROM"),
        ("docker", {"Dockerfile": "FROM acme/base\nRUN pip install flash-attn"}, "not known"),
        ("docker", {"Dockerfile": "FROM node:22\nRUN npm ci"}, None),
        ("docker", {"Dockerfile": DEVEL + "RUN pip install -r a.txt"}, "a.txt"),
        ("docker", {"compose.yaml": "services: {a: {build: gone}}"}, "gone/Dockerfile"),
        ("docker", {"compose.yaml": "services: {a: {build: 'https://x.org/a'}}"}, "no local"),
        (None, {"compose.yaml": "services: ["}, "malformed"),
        (None, {"mix.lock": MIX_LOCK % "0.99.0"}, "xla 0.99.0"),
        (None, {"mix.lock": MIX_LOCK % "0.9.1"}, None),
        (None, {**COMFYUI, "requirements.txt": "-r gone.txt"}, "gone.txt"),
        (None, {**COMFYUI, "requirements.txt": "not a requirement"}, "requirements.txt:1"),
        (None, {"comfy/model_management.py": ""}, "requirements.txt is missing"),
        (None, {}, None),
    ],
)
def test_what_a_file_refers_to(goal, files, wanted, examine):
    found = reasons(examine(files, *filter(None, [goal])))
    assert wanted in found if wanted else found == ""


def test_dockerfiles_are_found_at_any_depth_but_not_in_others_code(examine):
    broken = RUNTIME + "RUN nvcc a.cu"
    others = ("third_party/a/", "node_modules/a/", "submodule/")
    files = {f"{folder}Dockerfile": broken for folder in ("app/tools/docker/gpu/", *others)}
    report = examine({**files, "submodule/.git": ""}, "docker")
    sources = {e.source for f in report.findings if f.id.startswith("docker.") for e in f.evidence}
    assert sources == {f"{PROJECT}/app/tools/docker/gpu/Dockerfile"}


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("git+https://me:hunter2@example.org/x.git", ":2 builds a package from source"),
        ("flash-attn @ git+https://me:hunter2@example.org/x", "builds flash-attn from source"),
        ("-e git+https://example.org/x#egg=apex", "builds apex from source"),
        ("--editable ./vendor/x", "from source"),
        ("./vendor/x", "from source"),
        ("x-1.0.tar.gz", "from source"),
        ("-r https://me:hunter2@example.org/more.txt", "by its URL"),
        ("torch==${TORCH}", "depends on a variable"),
        ("--no-binary :all:", "--no-binary"),
        ("numpy==2.1.0", "second version"),
        ("scipy; python_version ~= 'three'", "marker"),
        ("--pre\n--trusted-host example.org\nscipy; sys_platform == 'win32'\nnumpy>=1", None),
    ],
)
def test_lines_given_to_with(line, wanted, examine, tmp_path):
    (tmp_path / "r.txt").write_text(f"numpy==2.0.0\n{line}\n")
    found = reasons(examine({}, with_files=(str(tmp_path / "r.txt"),)))
    assert wanted in found if wanted else found == ""
    assert "hunter2" not in found


PYLOCK = """lock-version = "1.0"
default-groups = ["dev"]
packages = [{ name = "numpy", marker = "%s" }]
"""
PYWIN32 = """name = "pywin32"\nversion = "308"\nsource = { registry = """
FROM_GIT = UV_LOCK.replace("optional-dependencies = { win", "dev-dependencies = { dev").replace(
    PYWIN32, PYWIN32.replace("registry", "git")
)


@pytest.mark.parametrize(
    ("name", "text", "wanted"),
    [
        ("r.txt", "# nothing\n", "names no package"),
        ("uv.lock", UV_LOCK, None),
        ("uv.lock", FROM_GIT, "builds pywin32 from source"),
        ("uv.lock", UV_LOCK.replace("pywin32", "vllm"), "vllm only for an extra"),
        ("pylock.toml", PYLOCK % "'dev' in dependency_groups", None),
        ("pylock.toml", PYLOCK % "nonsense", "marker for numpy"),
        (
            "pylock.toml",
            'lock-version = "1.0"\n[[packages]]\nname = "apex"\nvcs = { type = "git" }',
            "builds apex from source",
        ),
    ],
)
def test_files_given_to_with(name, text, wanted, examine, tmp_path):
    (tmp_path / name).write_text(text)
    found = reasons(examine({}, with_files=(str(tmp_path / name),)))
    assert wanted in found if wanted else found == ""


def test_an_image_is_not_faulted_for_having_no_hardware(tmp_path):
    assert gpudoctor.check(root=tmp_path).skipped == ()


def test_an_unreadable_configuration(tmp_path):
    path, catalog = f"{PROJECT}/gpudoctor.toml", load_catalog()
    host = FixtureHost(tmp_path, {"files": {path: ""}, "access": {"unreadable": [path]}})
    configure(catalog, host, Options(project=PROJECT), no_config=False)
    assert [skip.reason.split()[0] for skip in catalog.packs.failures] == [path]


@pytest.mark.parametrize(
    "name", ["wsl-healthy", "macos-healthy", "windows-healthy", "nvidia-healthy-gvisor"]
)
def test_checks_that_do_not_apply_are_not_listed(name, catalog, tmp_path):
    assert check(catalog, tmp_path, describe(name)).skipped == ()


def test_a_hip_runtime_that_may_not_be_loaded(catalog, tmp_path, monkeypatch):
    monkeypatch.setattr(FixtureHost, "_may_run", lambda _, path: "/venv/" not in path)
    include = ["ubuntu", "venv", "amd-gpu", "torch-rocm"]
    report = check(catalog, tmp_path, {"include": include, "options": {"no_kernel": False}})
    assert "libamdhip64.so was not loaded" in reasons(report)
    assert [finding.id for finding in report.findings if finding.severity != "info"] == []
