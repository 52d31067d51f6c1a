"""What the proving ground recorded, replayed without any toolchain."""

import gzip
import json

import pytest

import gpudoctor
from tests.proving.bench import RECORDS
from tests.sampling import every


@pytest.mark.parametrize(
    "path", every(4, sorted(RECORDS.glob("*.json.gz"))), ids=lambda path: path.name
)
def test_check_and_explain_name_the_proven_rule(path, tmp_path):
    record = json.loads(gzip.decompress(path.read_bytes()))
    snapshot = tmp_path / "machine.json"
    snapshot.write_text(record["snapshot"], "utf-8")

    assert gpudoctor.check(snapshot=snapshot).findings[0].id == record["rule"]
    assert gpudoctor.explain(record["log"], snapshot=snapshot).findings[0].id == record["rule"]
