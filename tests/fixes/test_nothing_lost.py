"""No fix in the catalog destroys a file or a setting that the evidence does not name."""

import re

from tests.fixes.rendering import NAMED, fixes

MADE_AGAIN = r"cache|Cache|CMakeFiles|torchinductor|gpudoctor"
LISTS = "PATH|LD_LIBRARY_PATH|LIBRARY_PATH|CPATH|LD_PRELOAD|XLA_FLAGS|NVCC_APPEND_FLAGS|LDFLAGS"


def test_only_what_is_made_again_or_named_by_the_evidence_is_deleted():
    assert {
        (id, word)
        for id, _, commands in fixes()
        for command in commands
        if command.startswith("rm ")
        for word in command.split()[1:]
        if not re.search(f"^-|{NAMED}|{MADE_AGAIN}", word)
    } == set()


def test_a_failed_download_empties_no_file():
    piped = r"curl [^&|]*\|.*\b(tee|gpg) "
    assert {id for id, fix, _ in fixes() if re.search(piped, "\n".join(fix.commands))} == set()


def test_a_list_in_a_variable_keeps_its_other_entries():
    """The driver itself may be found through LD_LIBRARY_PATH."""
    faults = set()
    for id, fix, _ in fixes("ubuntu"):
        for line in fix.commands:
            dropped = re.findall(rf"\b({LISTS})\b", line) if line.startswith("unset ") else []
            for name, value in re.findall(rf"\b({LISTS})=(.*)", line * line.startswith("export ")):
                is_computed = value in ("''", NAMED, "/usr/lib64-nvidia")
                dropped += [] if is_computed or re.search(rf"\$\{{?{name}\b", value) else [name]
            faults |= {(id, name) for name in dropped}
    assert faults == set()
