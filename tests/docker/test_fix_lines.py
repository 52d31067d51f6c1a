import pytest

from gpudoctor.fixes.dockerfile import as_lines
from gpudoctor.reports import dockerfile, text
from tests import machines
from tests.fixes.rendering import fix_of


def run(command):
    return {"run": command, "scope": "system"}


@pytest.mark.parametrize(
    ("steps", "lines"),
    [
        (
            [run("a"), run("b"), {"set": {"A": "1;2"}}, run("c")],
            ["RUN a \\\n && b", "ENV A='1;2'", "RUN c"],
        ),
        ([{"prepend": {"PATH": "/a"}}], ['ENV PATH="/a:$PATH"']),
        ([{**run("ldconfig"), "root": True}], ["# As root:", "RUN ldconfig"]),
        (
            [{"repository": ["sudo a", "b || true"], "manager": "apt"}, run("c")],
            ["# As root:", "RUN a \\\n && { b || true; } \\\n && c"],
        ),
        ([{"restart": "systemctl restart docker"}], []),
        (["nvidia-smi"], []),
        ([{"unset": ["A"]}], ["# Remove the ENV or ARG that sets A."]),
        ([{"set": {"A": "~/a"}}], ['# Start each RUN that needs it with: export A="$HOME/a" &&']),
    ],
)
def test_lines(steps, lines):
    assert list(as_lines(fix_of(*steps).steps)) == lines


def test_only_an_image_build_gets_them(catalog, tmp_path):
    description = machines.describe("image-with-driver")
    report = machines.check(catalog, tmp_path / "image", description)
    fix = report.findings[0].fixes[0]
    assert fix.commands == ("apt-get purge -y libnvidia-compute-535",)
    assert fix.dockerfile == ("# As root:", "RUN apt-get purge -y libnvidia-compute-535")
    assert f"#   {fix.dockerfile[1]}" in dockerfile.render(report).splitlines()
    node = {"include": ["ubuntu"], "options": {"build": True, "goals": ["cuda"]}}
    assert "RUN " not in text.render(machines.check(catalog, tmp_path / "node", node))
