"""Every list is paged, ordered and counted in the same way."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tenants.models import Manager
from tests.support.api import ok, refusal
from tests.support.scenes import handlers, load_scenes
from tests.support.submissions import queued
from tests.support.world import World
from web.api.generics import ApiDetailView, ApiListView
from web.api.serializers import ModelOutputSerializer

SCENES = load_scenes()
LISTS = [
    route
    for route, handler in handlers().items()
    if handler.query and "cursor" in handler.query().fields
]


def pages(api, path, id_field="id"):
    found = []
    while path:
        page = ok(api.get(path))
        found.append([int(row[id_field]) for row in page["results"]])
        path = page["next"]
    return found


@pytest.mark.parametrize("route", LISTS, ids=" ".join)
def test_every_list_counts_and_reverses_only_when_asked(route, world):
    path, api = SCENES[route](world).path, world.api()
    joined = f"{path}{'&' if '?' in path else '?'}"

    plain = ok(api.get(path))
    asked = ok(api.get(f"{joined}order=newest&count=true"))

    rows = plain["results"]
    assert list(plain) == ["results", "next"]
    assert ok(api.get(f"{joined}order=oldest&count=false")) == plain
    assert asked == {"results": rows[::-1], "next": None, "count": len(rows), "exact": True}
    assert refusal(api.get(f"{joined}sort=id")) == (400, "invalid")


def test_newest_first_keeps_its_filter_and_repeats_no_row_when_one_is_added(world):
    a, b, c = (world.subscriber(full_name="wanted").id for _ in range(3))
    world.subscriber()
    first = ok(world.api().get("users?order=newest&page_size=2&search=wanted"))
    world.subscriber(full_name="wanted")

    assert [user["id"] for user in first["results"]] == [c, b]
    assert pages(world.api(), first["next"]) == [[a]]


def test_cards_go_newest_first_by_their_position(world):
    a, b, c = world.cards(3)
    path = f"card-batches/{a.batch_id}/cards?order=newest&page_size=2"
    assert pages(world.api(), path, "card_id") == [[c.id, b.id], [a.id]]


def test_a_page_of_large_submissions_ends_early_newest_first_too(world, monkeypatch):
    monkeypatch.setattr("submissions.api.submissions.MAX_PAGE_CHARS", 1000)
    a, b, c, d = (queued(world, payload={"x": "y" * n}).id for n in (400, 400, 2000, 400))
    assert pages(world.api(), "/v1/submissions?order=newest", "submissionId") == [[d], [c], [b, a]]


def test_a_count_is_of_all_that_match_and_that_the_caller_sees_on_every_page(world):
    for _ in range(3):
        world.subscriber(of=world.reseller, full_name="wanted")
    world.subscriber(of=world.reseller), world.subscriber(full_name="wanted")
    World().subscriber(full_name="wanted")
    api, path = world.api(world.reseller), "users?count=true&page_size=2&search=wanted"

    first = ok(api.get(path))

    assert (first["count"], ok(api.get(first["next"]))["count"]) == (3, 3)
    assert ok(world.api().get(path))["count"] == 4


@pytest.mark.parametrize(("rows", "expected"), [(0, (0, True)), (3, (3, True)), (4, (3, False))])
def test_a_count_stops_at_its_bound_and_says_so(world, monkeypatch, rows, expected):
    monkeypatch.setattr("web.api.paging.MAX_COUNT", 3)
    for _ in range(rows):
        world.plan()
    with CaptureQueriesContext(connection) as queries:
        page = ok(world.api().get("plans?count=true"))

    [counting] = [query["sql"] for query in queries if "COUNT(" in query["sql"]]
    assert (page["count"], page["exact"]) == expected
    assert "LIMIT 4" in counting


@pytest.mark.parametrize(
    "query", ["order=id", "count=maybe", "user_id=1_0", "kind=gift", "from=yesterday", "sort=id"]
)
def test_a_bad_parameter_is_refused_by_name(world, query):
    response = world.api().get(f"journal?{query}")
    assert refusal(response) == (400, "invalid")
    assert list(response.json()["details"]["fields"]) == [query.partition("=")[0]]


def test_an_empty_text_filter_matches_nothing(world):
    ok(world.api().post("users", username="amina"))
    assert world.api().results("audit-log")
    assert world.api().results("audit-log?action=") == []


@pytest.mark.parametrize("base", [ApiListView, ApiDetailView])
def test_a_view_that_names_no_right_cannot_be_declared(base):
    class NameSerializer(ModelOutputSerializer):
        class Meta:
            model = Manager
            fields = ["username"]

    with pytest.raises(AttributeError, match="read_action"):
        type("Names", (base,), {"serializer_class": NameSerializer})
