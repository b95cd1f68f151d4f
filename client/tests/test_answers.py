import pickle
import stat
from decimal import Decimal

import httpx
import pytest

import xradius_client as xr
from client.tests.stub import ME, PAID, Stub, broken, cut_short, ok, page, refusal


def test_money_comes_back_as_decimal():
    stub = Stub(ok(PAID | {"new_balance": "9007199254740.993"}))
    result = stub.client.users.deposit(7, 250, request_id="k")
    assert result.new_balance == Decimal("9007199254740.993")


def test_fields_and_values_that_the_server_adds_are_kept():
    me = Stub(ok(ME | {"role": "apprentice", "badge": {"colour": "red"}})).client.me()
    assert (me.role, me.badge) == ("apprentice", {"colour": "red"})


@pytest.mark.parametrize("answer", [page(200), ok({"hello": "world"}), ok([])])
def test_a_success_that_is_not_from_the_server_is_an_unknown_outcome(answer):
    with pytest.raises(xr.TransportError, match="outcome is unknown"):
        Stub(answer).client.users.deposit(7, 250, request_id="k")


@pytest.mark.parametrize("body", [None, [], {"error": {"code": 5}}, {"code": "x", "details": 5}])
def test_another_servers_json_error_is_told_apart(body):
    with pytest.raises(xr.NotFoundError, match="did not come from X-Radius"):
        Stub(lambda request: httpx.Response(404, json=body)).client.me()


def test_an_error_survives_the_trip_to_another_process():
    stub = Stub(refusal(409, "idempotency_key_conflict", submissionId="sub_1"))
    with pytest.raises(xr.IdempotencyConflictError) as raised:
        stub.client.submissions.create("install", {}, idempotency_key="k")
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (str(copy), copy.submission_id) == ("409 idempotency_key_conflict: No.", "sub_1")


def test_a_list_is_fetched_as_it_is_read_and_a_failed_page_repeats_nothing():
    stub = Stub(
        ok({"results": [ME], "next": "https://billing.test/api/v1/managers?cursor=a%3D"}),
        broken(httpx.ReadTimeout),
        ok({"results": [ME | {"id": 2}], "next": None}),
    )
    managers = stub.client.managers.list()
    assert (next(managers).id, len(stub.requests)) == (1, 1)
    assert [manager.id for manager in managers] == [2]


def test_the_token_goes_only_to_the_base_url():
    stub = Stub(
        ok({"results": [], "next": "http://inside.test/managers?cursor=a%3D"}),
        ok({"results": [], "next": None}),
    )
    list(stub.client.managers.list())
    assert stub.requests[1].url == "https://billing.test/api/v1/managers?cursor=a%3D"


def test_secrets_stay_out_of_logs():
    stub = Stub(ok({"id": 1, "name": "portal", "token": "s3cret"}))
    token = stub.client.managers.create_token(1, "portal")
    assert token.token == "s3cret"
    assert "s3cret" not in f"{token} {token!r}"


def test_a_broken_download_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "backup"
    target.write_bytes(b"old")
    with pytest.raises(xr.TransportError):
        Stub(cut_short).client.backups.download(1, target)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_repeated_download_starts_afresh_and_is_private(tmp_path):
    stub = Stub(cut_short, lambda request: httpx.Response(200, content=b"whole"))
    target = stub.client.backups.download(1, tmp_path / "backup")
    assert (target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (b"whole", 0o600)


@pytest.mark.parametrize("status", ["failed", "pending"])
def test_waiting_raises_unless_the_job_is_ready(status):
    backup = {"id": 1, "request_id": "k", "status": status, "created_at": "2026-04-03T10:00:00Z"}
    stub = Stub(ok(backup | {"size_bytes": None, "expired": False, "expires_at": None}))
    with pytest.raises(xr.JobError, match=status):
        stub.client.backups.wait(1, timeout_seconds=0)


def test_a_list_can_be_read_newest_first():
    stub = Stub(ok({"results": [], "next": None}))
    list(stub.client.managers.list(order="newest", page_size=5))
    assert dict(stub.requests[0].url.params) == {"order": "newest", "page_size": "5"}
