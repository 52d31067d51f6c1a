"""Where the options of a `cmake` step go."""

import os
import shlex

import pytest

from gpudoctor.fixes import bash, cmake
from gpudoctor.fixes.amending import amended
from tests.fixes.rendering import fix_of

FRESH, KEPT = ({"cmake": [*first, "-DA='1;2'"]} for first in (["--fresh"], []))


def fitted(table, command):
    [step], added = amended(fix_of(table).steps, shlex.split(command))
    return step, added


def test_it_is_printed_for_the_usual_folder():
    assert fix_of(FRESH).commands == ("cmake --fresh -S . -B build '-DA=1;2'",)


@pytest.mark.parametrize(
    ("command", "folder"),
    [
        ("cmake -S . -B out", "out"),
        ("/usr/bin/cmake -Bout -G Ninja .", "out"),
        ("cmake --preset gpu -B out", "out"),
        ("cmake ..", "."),
        ("cmake -S old", "."),
        ("cmake -DB=1 old", "old"),
    ],
)
def test_the_users_own_configuring_gets_them(tmp_path, monkeypatch, command, folder):
    monkeypatch.chdir(tmp_path)
    os.mkdir("old")
    (tmp_path / "old/CMakeCache.txt").touch()
    cache = (f"{folder}/CMakeCache.txt", f"{folder}/CMakeFiles")
    step, added = fitted(KEPT, command)
    assert (step.commands, step.changes, added.words) == ((), cache, ("-DA=1;2",))
    assert fitted(FRESH, command)[0].commands == (f"rm -rf {' '.join(cache)}",)


def test_a_presets_folder_is_not_guessed():
    command = ["cmake", "--preset", "gpu"]
    assert "preset" in cmake.obstacle(fitted(FRESH, shlex.join(command))[0], ".", command)


def test_a_build_names_its_folder():
    step, added = fitted(KEPT, "cmake --build out -j")
    assert (step.commands, added) == (("cmake -S . -B out '-DA=1;2'",), None)


def test_an_install_gets_them_in_a_variable():
    steps, added = amended(fix_of(FRESH).steps, ["pip", "install", "."])
    assert (steps, bash.line(added)) == ((), 'CMAKE_ARGS="${CMAKE_ARGS:-} -DA=1;2" ')


def test_a_folder_that_works_keeps_its_options(tmp_path):
    def obstacle(table):
        return cmake.obstacle(fitted(table, "make")[0], str(tmp_path), ["make"])

    assert "no CMakeLists.txt" in obstacle(KEPT)
    (tmp_path / "CMakeLists.txt").touch()
    assert obstacle(FRESH) is None
    (tmp_path / "build").mkdir()
    (tmp_path / "build/cmake_install.cmake").touch()
    assert obstacle(KEPT) is None
    assert "would drop the options" in obstacle(FRESH)
