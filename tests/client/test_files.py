"""Exports and backups, against a real server."""

import csv
import gzip
from datetime import date

import pytest


@pytest.mark.only_on("sqlite")
def test_exports_and_backups_are_ordered_awaited_and_saved(owner, world, intents, tmp_path):
    world.deposit(world.subscriber(), 12_34, request_id="pay-1")

    order = owner.exports.create("journal", from_=date(2000, 1, 1), request_id="april")
    assert owner.exports.create("journal", from_=date(2000, 1, 1), request_id="april").replay
    assert [owner.exports.wait(order.id)] == list(owner.exports.list())
    with owner.exports.download(order.id, tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        _header, row = csv.reader(file)
    assert {"12.34", "pay-1"} <= set(row)

    order = owner.backups.create(request_id=intents.named("nightly"))
    assert order.request_id == intents.get("nightly").key
    assert [owner.backups.wait(order.id)] == list(owner.backups.list())
    saved = owner.backups.download(order.id, tmp_path / "backup.gz").read_bytes()
    assert len(saved) == owner.backups.get(order.id).size_bytes
    assert b"pay-1" in gzip.decompress(saved)
