"""Every keyed endpoint keeps the same guarantee."""

import pytest
from django.test import override_settings

from tenants.tables import record_tables
from tests.support.api import Api, ok, refusal
from tests.support.database import stored_rows
from tests.support.scenes import handlers, is_keyed, load_scenes
from tests.support.world import World

SCENES = load_scenes()
KEYED = [route for route, handler in handlers().items() if is_keyed(handler)]
CONFLICTS = {"request_id": "request_id_conflict", "idempotencyKey": "idempotency_key_conflict"}
ABSENT = object()
REFUSED_KEYS = {
    "required": [ABSENT, None, "", "   "],
    "too_long": ["k" * 256],
    "reserved": ["a:b", "a|b", "sys-1", "ui-1", "import-1"],
    "invalid": [7, True, ["k"], {"k": 1}, "a\x00b", "a\nb", "a\x7f", "\ud800"],
}

pytestmark = pytest.mark.parametrize("route", KEYED, ids=" ".join)


def send(api, scene, key, other=None):
    path, changes = (other, {}) if isinstance(other, str) else (scene.path, other or {})
    keyed = {} if key is ABSENT else {scene.key_field: key}
    with override_settings(**scene.settings):
        return api.post(path, **{**scene.body, **changes, **keyed})


def stored_fields(response):
    body = ok(response)
    passing = {"replay", "idempotent"} | ({"new_balance"} if "card_id" in body else set())
    return {name: value for name, value in body.items() if name not in passing}


def is_replay(response):
    said = response.headers.get("Idempotent-Replayed") == "true"
    body = ok(response)
    assert body.get("replay", body.get("idempotent", "new_balance" not in body)) is said
    return said


def test_bad_keys_are_refused_by_name(route, world):
    scene, api = SCENES[route](world), world.api()
    before = stored_rows(world.tenant)
    for fault, keys in REFUSED_KEYS.items():
        if fault == "reserved" and scene.key_field != "request_id":
            continue
        for key in keys:
            if not (key is ABSENT and scene.key_optional):
                prefix = CONFLICTS[scene.key_field].removesuffix("conflict")
                assert refusal(send(api, scene, key)) == (400, f"{prefix}{fault}"), key
    assert stored_rows(world.tenant) == before


@pytest.mark.parametrize("key", [" Kéy ", "\U0001f511" * 255], ids=["untidy", "longest"])
def test_a_replay_gives_the_first_answer_and_does_nothing(route, world, key):
    scene, under_another_token = SCENES[route](world), Api(world.token())
    first = send(world.api(), scene, key)
    after_first = stored_rows(world.tenant)
    again = send(under_another_token, scene, key)

    assert (is_replay(first), is_replay(again), again.status_code) == (False, True, 200)
    assert stored_fields(again) == stored_fields(first)
    assert stored_rows(world.tenant) == after_first


def test_another_meaning_or_manager_conflicts_and_does_nothing(route, world):
    scene, second_owner = SCENES[route](world), world.api(world.manager("owner"))
    ok(send(world.api(), scene, "k"))
    after_first = stored_rows(world.tenant)

    answers = [send(world.api(), scene, "k", other) for other in scene.others]
    answers.append(send(second_owner, scene, "k"))

    assert {refusal(answer) for answer in answers} == {(409, CONFLICTS[scene.key_field])}
    assert len(answers[-1].json().get("details", ["reason"])) == 1
    assert "submissionId" not in answers[-1].json()
    assert stored_rows(world.tenant) == after_first


def test_the_same_key_is_free_in_another_tenant(route, world):
    for each in (world, World()):
        assert not is_replay(send(each.api(), SCENES[route](each), "k"))


def test_a_lookup_finds_every_row_that_the_key_made(route, world):
    scene, key = SCENES[route](world), "looked-up"
    ok(send(world.api(), scene, key))
    made = {
        (table._meta.db_table, record.id)
        for table in record_tables()
        for record in table.of(world.tenant).filter(request_id__startswith=key)
    }

    found = ok(world.api().post("requests/lookup", request_id=key))["results"]

    assert {(record["table"], record["id"]) for record in found} == made
    assert made or scene.key_field != "request_id"
