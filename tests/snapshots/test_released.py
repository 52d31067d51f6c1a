"""Snapshots that a release saved still give its findings, though probes now look in more places."""

import json
import lzma

import pytest

from gpudoctor.engine.checking import check_host
from gpudoctor.snapshots.file import snapshot_in
from tests.machines import FIXTURES
from tests.sampling import every

# Never to be regenerated. A finding that proves wrong is taken out of its record.
RECORDS = lzma.decompress((FIXTURES / "snapshots/machines-1.jsonl.xz").read_bytes()).splitlines()


@pytest.mark.parametrize("part", every(4, range(4)))
def test_no_finding_is_lost(catalog, part):
    lost = {}
    for record in map(json.loads, RECORDS[part::4]):
        snapshot = snapshot_in(record["snapshot"], record["name"])
        report = check_host(catalog, snapshot.host(), snapshot.options)
        expected = {catalog.find(id).id for id in record["findings"]}
        if missing := expected - {finding.id for finding in report.findings}:
            lost[record["name"]] = missing
    assert lost == {}
