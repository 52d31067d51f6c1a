"""Whatever a file or a tool holds, nothing crashes. scripts/fuzz searches much further."""

import io
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpudoctor.engine.checking import check_host
from gpudoctor.errors import InputError
from gpudoctor.reports import text
from gpudoctor_checks.base.elf import ElfFile
from tests import binaries
from tests.fuzzing.damage import DamagedHost
from tests.fuzzing.readers import readers
from tests.machines import FIXTURES, describe, options_of
from tests.sampling import every

NAMES = sorted(path.stem for path in (FIXTURES / "machines").glob("*.toml"))
PIECES = [b"\x7fELF\2\1", b"PK\3\4", b"\xff\xfe", b"[" * 3000, b"9" * 5000, b"{", b"}", b"\n", b"="]


def test_readers_take_arbitrary_bytes(catalog):
    every = readers(catalog)
    assert {"elf", "fatbin", "ld-cache", "dockerfile", "config", "log"} <= every.keys()

    @given(st.lists(st.binary(max_size=64) | st.sampled_from(PIECES), max_size=8).map(b"".join))
    def read(data):
        for reader in every.values():
            reader(data)

    read()


@pytest.mark.parametrize("name", every(10, NAMES))
def test_damaged_machine(name, catalog, tmp_path):
    description = describe(name)
    host = DamagedHost(tmp_path, description, f"{name} {os.environ.get('DAMAGE_SEED', '')}")
    try:
        report = check_host(catalog, host, options_of(description))
    except InputError as refusal:
        assert str(refusal).startswith("--")
        return
    assert [skip for skip in report.skipped if skip.crashed] == [], text.render(report)


def test_an_elf_file_cannot_ask_for_endless_text():
    with pytest.raises(ValueError, match="too long"):
        ElfFile(io.BytesIO(binaries.elf(needed=["x" * 60_000] * 300))).dynamic()
