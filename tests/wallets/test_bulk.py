from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.api import ok, refusal

ITEMS = st.fixed_dictionaries(
    {
        "request_id": st.sampled_from(["a", "b", "c", "d", "earlier", "x:y"]),
        "user_id": st.integers(0, 3),
        "amount": st.sampled_from([1, "1.00", 4, 0]),
    },
    optional={"reference": st.sampled_from(["R1", "r1", "R0"])},
)


def test_each_item_gets_what_it_would_have_got_alone(world):
    reseller = world.manager("reseller", credit_limit=7_00)
    users = [world.subscriber(of=reseller, enabled=enabled).id for enabled in (True, True, False)]
    users.append(world.subscriber().id)
    api = world.api(reseller)
    ok(api.post(f"users/{users[0]}/deposit", request_id="earlier", amount=1, reference="R0"))

    def alone(items):
        for item in items:
            body = {name: value for name, value in item.items() if name != "user_id"}
            response = api.post(f"users/{item['user_id']}/deposit", **body)
            yield {"status": response.status_code, "body": response.json()}

    def tried(send, items):
        with transaction.atomic():
            results = list(send(items))
            lines = list(world.lines.values_list("id", "request_id", "source_balance"))
            keys = {line_id: key for line_id, key, _balance in lines}
            for result in results:
                result["body"]["journal_id"] = keys.get(result["body"].get("journal_id"))
            left = [line[1:] for line in lines], api.results("users"), world.balance(reseller)
            transaction.set_rollback(True)
        return results, left

    @settings(max_examples=30)
    @given(st.lists(ITEMS, max_size=10))
    def check(items):
        items = [{**item, "user_id": users[item["user_id"]]} for item in items]
        together = tried(lambda items: ok(api.post("deposits", deposits=items))["results"], items)
        assert together == tried(alone, items)

    check()


def test_a_thousand_take_a_handful_of_queries_and_one_more_is_refused(world):
    user, api = world.subscriber(), world.api()
    items = [{"request_id": f"k{n}", "user_id": user.id, "amount": 1} for n in range(1001)]
    assert refusal(api.post("deposits", deposits=items)) == (400, "invalid")

    with CaptureQueriesContext(connection) as queries:
        results = ok(api.post("deposits", deposits=items[:1000]))["results"]

    assert len(queries) < 12
    assert [r["body"]["new_balance"] for r in results] == [f"{n}.00" for n in range(1, 1001)]
    assert list(world.lines.values_list("id", flat=True)) == [
        result["body"]["journal_id"] for result in results
    ]


def test_an_item_that_is_no_object_spoils_only_itself(world):
    good = {"request_id": "k", "user_id": world.subscriber().id, "amount": 1}
    results = ok(world.api().post("deposits", deposits=[None, 5, [], good]))["results"]
    assert [result["status"] for result in results] == [400, 400, 400, 200]
