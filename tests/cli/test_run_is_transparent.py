"""Each case runs bare and under `run`, and must end with the same status, output and files."""

import os
import shlex
import signal
import subprocess
import time

import pytest

from tests.commands import DOCTOR, OUT_OF_MEMORY, doctor
from tests.processes import has_ended

PREFIXES = {"bare": [], "wrapped": [*DOCTOR, "run", "--"]}
# `go` appears only when the command, and the doctor around it, have ended.
LATE = "sh -c '(until [ -e go ]; do sleep 0.05; done; echo late; echo late >&2; : >done) & echo a'"
TWO_LINES = "sh -c 'echo a; until [ -e gone ]; do sleep 0.05; done; sleep 1; echo b; : >went-on'"
AFTERWARDS = ": >go; for n in $(seq 400); do [ -e done ] && break; sleep 0.05; done"
SCRIPTS = {
    "full device": "RUN echo hi >/dev/full 2>/dev/null",
    "full device for errors": "RUN sh -c 'echo a >&2 && : >went-on' 2>/dev/full",
    "file too large": "ulimit -f 1; trap '' XFSZ; RUN sh -c 'seq 900 || : >refused' >out 2>&-",
    "closed output": "RUN sh -c 'echo a || : >refused' >&- 2>/dev/null",
    "closed errors": "RUN sh -c 'echo a >&2 || : >refused; echo b' 2>&-",
    "all closed": "RUN sh -c 'cat || : >no-input; echo a; exit 7' <&- >&- 2>&-",
    "read-only output": ": >out; RUN sh -c 'echo a || : >refused' 1<out 2>/dev/null",
    "reader gone before": "mkfifo p; exec 3<>p 4>p 3<&-; rm p; RUN sh -c 'echo a; : >went-on' >&4",
    "reader goes": f"(RUN {TWO_LINES}; echo $? >status) | (head -1; exec <&-; : >gone)",
    "appended": "echo old >out; RUN sh -c 'echo a; echo b >>out; echo c >&2' >>out 2>&1",
    "reopened": "RUN sh -c 'echo first; echo b >/dev/stdout; test -f /dev/stdout' >out",
    "read back at once": "RUN sh -c 'seq 100000; wc -l <out >count' >out",
    "late child, file": f"RUN {LATE} >out 2>err; {AFTERWARDS}",
    "late child, pipe": f"RUN {LATE}; {AFTERWARDS}",
    "late child, null": f"RUN {LATE} >/dev/null 2>&1; {AFTERWARDS}",
    "no #!": "echo 'echo \"$# $1\"; exit 4' >script; chmod +x script; RUN ./script 'a b' >&- 2>&-",
    "no #!, on PATH": "echo 'echo \"$# $1\"' >script; chmod +x script; PATH=$PWD RUN script 'a b'",
    "not a program": r"printf '\177ELF\0\0\n: >ran\n' >f; chmod +x f; RUN ./f 2>/dev/null",
    "input": "printf 'a\\nb\\n' | { RUN sh -c 'read x; echo $x'; echo rest; cat; }",
    "other descriptors": "RUN sh -c 'echo a >&5' 5>out",
    "variables": "unset LANG LC_ALL LC_CTYPE; RUN env | grep -v -e ^_= -e PWD= | sort",
    "process group": "RUN sh -c 'cut -d\" \" -f5,6 /proc/$$/stat /proc/$0/stat | uniq | wc -l' $$",
    "options of ours": "RUN echo --help --format x",
}


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def both(tmp_path, attempt):
    outcomes = []
    for name, prefix in PREFIXES.items():
        (tmp_path / name).mkdir()
        outcomes.append((attempt(prefix, tmp_path / name), files_in(tmp_path / name)))
    assert outcomes[1] == outcomes[0]
    return outcomes[0][0]


@pytest.mark.parametrize("case", SCRIPTS)
@pytest.mark.slow
def test_in_a_shell(case, tmp_path):
    def attempt(prefix, folder):
        script = SCRIPTS[case].replace("RUN ", shlex.join(prefix) + " ")
        done = subprocess.run(["sh", "-c", script], cwd=folder, capture_output=True, timeout=90)
        return done.returncode, done.stdout, done.stderr

    both(tmp_path, attempt)


@pytest.mark.parametrize("name", ["SEGV", "ABRT", "KILL", "TERM", "INT", "USR1"])
def test_a_command_that_a_signal_kills(name, tmp_path):
    def attempt(prefix, folder):
        command = [*prefix, "sh", "-c", f"ulimit -c 0; echo a; kill -{name} $$"]
        with_cores = ["sh", "-c", 'ulimit -c "$(ulimit -Hc)"; exec "$@"', "sh"]
        return subprocess.run([*with_cores, *command], cwd=folder, capture_output=True).returncode

    assert both(tmp_path, attempt) == -signal.Signals[f"SIG{name}"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_leaves_the_same_survivors(send, number, tmp_path):
    script = "(until [ -e go ]; do sleep 0.05; done; : >done) >/dev/null & echo $$ $!; wait"

    def attempt(prefix, folder):
        options = {"cwd": folder, "stdout": subprocess.PIPE, "start_new_session": True}
        with subprocess.Popen([*prefix, "sh", "-c", script], **options) as process:
            command, background = map(int, process.stdout.readline().split())
            send(process.pid, number)
            code = process.wait(20)
        assert has_ended(command)
        time.sleep(0.1)
        (folder / "go").touch()
        assert has_ended(background)
        return code, (folder / "done").exists()

    assert both(tmp_path, attempt) == (-number, send is os.kill)


@pytest.mark.parametrize("mode", ["w", "a"])
def test_output_in_a_file_is_explained_without_what_was_there(mode, tmp_path):
    (tmp_path / "log").write_text("fatal error: cudnn.h: No such file or directory\n")
    with open(tmp_path / "log", mode) as log:
        done = doctor("run", "--", "sh", "-c", f"echo '{OUT_OF_MEMORY}'; exit 1", stdout=log)
    assert ("out of memory" in done.stderr, "cudnn" in done.stderr) == (True, False)


def test_output_that_is_thrown_away_is_explained():
    script = f"echo '{OUT_OF_MEMORY}'; exit 1"
    done = doctor("run", "--", "sh", "-c", script, stdout=subprocess.DEVNULL)
    assert "out of memory" in done.stderr
