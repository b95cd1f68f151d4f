"""No route shows or changes what its caller may not see."""

import pytest
from django.db import transaction
from django.test import override_settings

from tests.support.api import Api, key
from tests.support.database import stored_rows
from tests.support.scenes import handlers, is_keyed, load_scenes
from tests.support.world import World

SCENES = load_scenes()
HANDLERS = handlers()
CAST = ["owner", "cashier", "reseller", "rival", "gateway", "auditor", "radius"]

each_route = pytest.mark.parametrize("route", HANDLERS, ids=" ".join)


def test_every_route_has_a_scene():
    assert SCENES.keys() == HANDLERS.keys()


def play(api, route, scene, tenant):
    """The answer, and the tenant's rows after it. Then it is undone, for the next caller."""
    body = {**scene.body, scene.key_field: key()} if is_keyed(HANDLERS[route]) else scene.body
    with transaction.atomic(), override_settings(**scene.settings):
        response = api.call(route[0], scene.path, body)
        after = stored_rows(tenant)
        transaction.set_rollback(True)
    return response, after


def shows_the_row(response, scene):
    if not scene.listed or response.status_code != 200:
        assert response.status_code in (200, 201, 202, 204, 404), response.content
        return response.status_code != 404
    return any(scene.listed.items() <= row.items() for row in response.json()["results"])


@each_route
def test_each_role_gets_what_it_may_and_nothing_more(route, world):
    scene = SCENES[route](world)
    apis = {name: world.api(getattr(world, name)) for name in CAST}
    before = stored_rows(world.tenant)
    for name, api in apis.items():
        response, after = play(api, route, scene, world.tenant)
        if getattr(world, name).role not in scene.roles:
            assert (response.status_code, after) == (403, before), name
        elif name in (scene.seen_by or scene.roles) or not scene.names_a_row:
            assert shows_the_row(response, scene), name
        else:
            assert not shows_the_row(response, scene), name
            assert after == before, name


@each_route
def test_another_tenant_sees_and_changes_nothing(route, world):
    scene, abroad = SCENES[route](world), World()
    stranger = abroad.api(abroad.owner if "owner" in scene.roles else abroad.radius)
    before = stored_rows(world.tenant)

    response, after = play(stranger, route, scene, world.tenant)

    assert after == before
    assert not scene.names_a_row or not shows_the_row(response, scene)
    assert response.streaming or f'"{world.tenant.slug}"' not in response.text


@each_route
def test_no_route_answers_without_a_token(route, world):
    response, _after = play(Api("xr_wrong"), route, SCENES[route](world), world.tenant)

    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")
