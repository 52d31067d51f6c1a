"""The commands that replace a package, run by real pip and uv against an index in a folder."""

import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from gpudoctor.commands.pick import with_commands
from gpudoctor.rules.values import Values
from gpudoctor_checks.base.facts import PythonEnv
from gpudoctor_checks.packages.pick.routes import installs
from tests.fixes.index import publish


def publish_engine(index, name, version):
    """Every package installs the module `engine`, as ONNX Runtime's builds share one folder."""
    wheel = publish(index, name, version, {"engine.py": f"print('{name} {version}')"})
    (index / name / "index.html").write_text(f'<a href="{wheel.name}">{wheel.name}</a>')
    return wheel


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    if subprocess.run([sys.executable, "-m", "venv", folder], capture_output=True).returncode:
        pytest.skip("this Python cannot make an environment with pip")
    return str(folder / "bin/python")


@pytest.mark.parametrize("tool", ["pip", "uv"])
@pytest.mark.parametrize("new", ["engine", "enginegpu"])
@pytest.mark.slow
def test_the_old_build_stays_until_the_new_one_is_there(tool, new, python, tmp_path, catalog):
    if tool == "uv" and not shutil.which("uv"):
        pytest.skip("uv is not installed")
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "PIP_CONFIG_FILE": os.devnull}
    env |= {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "UV_NO_CONFIG": "1"}

    def run(*argv):
        return subprocess.run(argv, cwd=tmp_path, env=env, capture_output=True, text=True)

    run(python, "-m", "pip", "uninstall", "-y", "engine", "enginegpu")
    run(
        python,
        "-m",
        "pip",
        "install",
        "--no-index",
        publish_engine(tmp_path / "old", "engine", "2+cpu"),
    )
    setup = SimpleNamespace(env=PythonEnv(interpreter=python, kind="venv"), project_tool=None)
    index = tmp_path / "new"
    routes = installs(setup, new, index=index.as_uri(), replace=["engine"])
    [route] = [route for route in routes if route.tool == tool]
    [command] = with_commands(route, Values(catalog)).commands

    assert run("sh", "-c", command).returncode != 0
    assert run(python, "-B", "-m", "engine").stdout == "engine 2+cpu\n"
    assert not (tmp_path / "gpudoctor-wheels").exists()

    publish_engine(index, new, "1+gpu")
    done = run("sh", "-c", command)
    assert done.returncode == 0, done.stderr
    assert run(python, "-B", "-m", "engine").stdout == f"{new} 1+gpu\n"
    assert "2+cpu" not in run(python, "-m", "pip", "list").stdout
