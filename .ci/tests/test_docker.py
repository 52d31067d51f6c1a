"""The example Dockerfiles, built for real by buildah.

No registry is used: a Debian root stands in for every base image, with this machine's CUDA toolkit
mounted into it.
"""

import json
import os
import re
import shutil
import ssl
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2]
EXAMPLES = PROJECT / "examples" / "docker"
CUDA = Path("/usr/local/cuda")
STEP = "# Mounted for this step alone"


class Builder:
    def __init__(self, folder):
        self.folder = folder
        self.source = folder / "source"
        for name in ("src", "checks"):
            skipped = shutil.ignore_patterns("__pycache__", "*.egg-info")
            shutil.copytree(PROJECT / name, self.source / name, ignore=skipped)
        for name in ("pyproject.toml", "setup.py", "README.md"):
            shutil.copy(PROJECT / name, self.source)
        (folder / "context").mkdir()

    def buildah(self, *words, check=True):
        storage = ["--root", self.folder / "images", "--runroot", self.folder / "run"]
        done = subprocess.run(
            ["buildah", *storage, "--storage-driver", "vfs", *words],
            env={**os.environ, "BUILDAH_ISOLATION": "chroot"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done

    def build(self, text, *options, check=True):
        (self.folder / "Dockerfile").write_text(text)
        context = ("--build-context", f"gpudoctor={self.source}")
        files = ("-f", self.folder / "Dockerfile", self.folder / "context")
        return self.buildah("build", "--pull-never", *context, *options, *files, check=check)

    def root_of(self, image):
        container = self.buildah("from", "--pull-never", image).stdout.strip()
        return Path(self.buildah("mount", container).stdout.strip())


@pytest.fixture(scope="module")
def builder(tmp_path_factory):
    root, micromamba = os.environ.get("DEBIAN_ROOT"), shutil.which("micromamba")
    if not root:
        assert not os.environ.get("CI"), ".ci/install/docker.sh has not run"
        pytest.skip("needs .ci/install/docker.sh")
    if not micromamba:
        pytest.skip("needs micromamba")
    builder = Builder(tmp_path_factory.mktemp("buildah"))
    container = builder.buildah("from", "scratch").stdout.strip()
    builder.buildah("copy", container, root, "/")
    builder.buildah("copy", container, micromamba, "/usr/local/bin/micromamba")
    # The image trusts the package servers that this machine trusts.
    bundle = "/etc/ssl/certs/ca-certificates.crt"
    builder.buildah("copy", container, ssl.get_default_verify_paths().cafile or bundle, bundle)
    path = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
    builder.buildah("config", "--env", path, "--env", f"PIP_CERT={bundle}", container)
    builder.buildah("commit", "--rm", container, "localhost/debian")
    stage = ("--build-arg", "MICROMAMBA=localhost/debian", "--target", "doctor")
    builder.build((EXAMPLES / "no-python.Dockerfile").read_text(), *stage, "-t", "localhost/doctor")
    yield builder
    shutil.rmtree(builder.folder / "images", ignore_errors=True)


def last_stage(name):
    """The example, with its doctor stage taken from the image that was built from it."""
    text = (EXAMPLES / name).read_text()
    stage = text[text.index("FROM $BASE") :].replace("$BASE", "localhost/debian")
    return stage.replace("from=doctor", "from=localhost/doctor")


def findings(root, *options):
    command = [sys.executable, "-m", "gpudoctor", "check", "--root", root, "--json", *options]
    return json.loads(subprocess.run(command, capture_output=True).stdout)["findings"]


def doctors_files(root):
    return [path for path in root.rglob("*") if "gpudoctor" in str(path) and path.is_file()]


@pytest.mark.skipif(not (CUDA / "bin/nvcc").exists(), reason="needs a CUDA toolkit")
def test_the_step_stops_a_broken_build_and_passes_after_its_own_fix(builder):
    toolkit = ("-v", f"{CUDA.resolve()}:{CUDA}:ro")
    text = last_stage("no-python.Dockerfile").replace("--build ", "--build --format dockerfile ")
    text += "RUN echo '__global__ void k() {}' >/k.cu && nvcc -c /k.cu -o /k.o\n"
    broken = builder.build(text, *toolkit, check=False)
    assert broken.returncode != 0
    assert "[cuda.nvcc-not-on-path]" in broken.stdout, broken.stdout + broken.stderr
    assert "[nvcc.host-compiler-missing]" in broken.stdout

    fix = broken.stdout[broken.stdout.index("# Written by gpudoctor") :]
    builder.build(text.replace(STEP, fix + STEP), *toolkit, "-t", "localhost/fixed")
    root = builder.root_of("localhost/fixed")
    assert (root / "k.o").stat().st_size > 0
    assert not (root / "usr/bin/python3").exists()
    assert doctors_files(root) == []


def test_the_step_runs_on_the_images_own_python_and_leaves_nothing(builder):
    # The doctor's image has a Python, once that is on PATH and the doctor is out of it.
    with_python = (
        "FROM localhost/doctor\nENV PATH=/opt/gpudoctor/bin:$PATH\n"
        "RUN python3 -m pip uninstall --yes --quiet gpudoctor\n"
    )
    text = re.sub(r"(?s).*FROM \$BASE\n", "", (EXAMPLES / "cuda.Dockerfile").read_text())
    text = with_python + text + "RUN test ! -e /tmp/gpudoctor\n"
    built = builder.build(text, "--build-arg", "GOAL=docker")
    assert "in /opt/gpudoctor (conda)" in built.stdout
    assert "COMMIT" in built.stdout


def test_a_real_root_is_checked_from_outside(builder):
    root = builder.root_of("localhost/debian")
    assert findings(root) == []
    (missing, *_) = findings(root, "--for", "cuda")
    assert missing["id"] == "cuda.toolkit-missing"
    assert missing["fixes"][0]["dockerfile"][0].startswith("RUN ")


def test_the_examples_raise_nothing_and_differ_only_in_their_settings():
    command = [sys.executable, "-m", "gpudoctor", "check", "--only", "docker", "--json"]
    report = json.loads(subprocess.run(command, cwd=EXAMPLES, capture_output=True).stdout)
    assert report["findings"] == []
    assert [area["text"] for area in report["areas"]] == ["4 files"]

    def steps(name):
        lines = (EXAMPLES / f"{name}.Dockerfile").read_text().splitlines()
        return [line for line in lines if not line.startswith(("#", "ARG", "ENV"))]

    assert steps("rocm") == steps("cuda")
    assert steps("intel") == steps("no-python")
