import pytest

from tests.support.api import key, ok


@pytest.fixture(params=["alone", "in bulk"])
def deposit(request, world):
    """Makes a deposit through either endpoint, and gives its status and body."""

    def send(user_id, by=None, **body):
        api, body = world.api(by), {"request_id": key(), **body}
        if request.param == "alone":
            response = api.post(f"users/{user_id}/deposit", **body)
            return response.status_code, response.json()
        [result] = ok(api.post("deposits", deposits=[{"user_id": user_id, **body}]))["results"]
        return result["status"], result["body"]

    return send
