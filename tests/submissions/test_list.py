import pytest

from tests.support.api import Api, ok, refusal
from tests.support.submissions import queued


def pages(api, path):
    while path:
        page = ok(api.get(path))
        yield [int(row["submissionId"]) for row in page["results"]]
        path = page["next"]


def test_list_is_oldest_first_by_status_and_cursor(world):
    a, b, c, d = (queued(world).id for _ in range(4))
    ok(world.api().post(f"/v1/submissions/{b}/cancel"))
    assert list(pages(world.api(), "/v1/submissions?status=queued&page_size=2")) == [[a, c], [d]]
    assert list(pages(world.api(), "/v1/submissions?status=")) == [[a, b, c, d]]


def test_page_of_large_payloads_ends_early_and_loses_none(world, monkeypatch):
    monkeypatch.setattr("submissions.api.submissions.MAX_PAGE_CHARS", 1000)
    a, b, c, d = (queued(world, payload={"x": "y" * n}).id for n in (400, 400, 2000, 400))
    assert list(pages(world.api(), "/v1/submissions")) == [[a, b], [c], [d]]


@pytest.mark.parametrize(
    ("method", "path", "body", "expected"),
    [
        ("GET", "/v1/submissions?status=done", None, (400, "invalid")),
        ("GET", "/v1/submissions/sub_1", None, (404, "not_found")),
        ("GET", "/v1/nothing", None, (404, "not_found")),
        ("DELETE", "/v1/submissions", None, (405, "method_not_allowed")),
        ("POST", "/v1/submissions", "{", (400, "malformed_json")),
        ("POST", "/v1/submissions", "{}", (400, "idempotency_key_required")),
    ],
)
def test_every_error_has_the_shape_of_v1(world, method, path, body, expected):
    response = world.api().call(method, path, body)
    assert refusal(response) == expected
    assert set(response.json()) - {"fields"} == {"error", "message"}
    assert set(Api("wrong").get("/v1/submissions").json()) == {"error", "message"}
