import pytest

from gpudoctor.fixes.dockerfile import as_lines
from gpudoctor.reports import dockerfile, text
from tests import machines


@pytest.mark.parametrize(
    ("commands", "lines"),
    [
        (["a", "b", "export A='1;2'", "c"], ["RUN a \\\n && b", "ENV A='1;2'", "RUN c"]),
        (['export PATH="/a:$PATH"'], ['ENV PATH="/a:$PATH"']),
        (["sudo ldconfig"], ["# As root:", "RUN ldconfig"]),
        (["a || true", "b"], ["RUN { a || true; } \\\n && { b; }"]),
        (["sudo systemctl restart docker"], []),
        (["unset A"], ["# Remove the ENV or ARG that sets A."]),
        (["source /a.sh"], ["# Start each RUN that needs it with: . /a.sh &&"]),
    ],
)
def test_lines(commands, lines):
    assert list(as_lines(commands)) == lines


def test_a_folder_that_a_command_finds_reaches_env_through_a_link():
    run, env = as_lines(["WHEEL=$(find-it)", 'export CPATH="$WHEEL/include"'])
    link = run.rpartition(" ")[2]
    assert run == f'RUN WHEEL=$(find-it) \\\n && ln -sfn "$WHEEL" {link}'
    assert env == f'ENV CPATH="{link}/include"'


def test_only_an_image_build_gets_them(catalog, tmp_path):
    description = machines.describe("image-with-driver")
    report = machines.check(catalog, tmp_path / "image", description)
    fix = report.findings[0].fixes[0]
    assert fix.commands == ("apt-get purge -y libnvidia-compute-535",)
    assert fix.dockerfile == ("RUN apt-get purge -y libnvidia-compute-535",)
    assert f"#   {fix.dockerfile[0]}" in dockerfile.render(report).splitlines()
    node = {"include": ["ubuntu"], "options": {"build": True, "goals": ["cuda"]}}
    assert "RUN " not in text.render(machines.check(catalog, tmp_path / "node", node))
