import json
from uuid import uuid4

from django.test import Client


def key():
    return str(uuid4())


class Api:
    """Calls the API in this process, with one token. Relative paths are under /api/v1."""

    def __init__(self, token):
        self.token = token

    def call(self, method, path, body=None, **extra):
        data = body if isinstance(body, bytes | str) else "" if body is None else json.dumps(body)
        url = path if path.startswith(("/", "http")) else f"/api/v1/{path}"
        client = Client(headers={"Authorization": f"Bearer {self.token}"})
        return client.generic(method, url, data, "application/json", **extra)

    def get(self, path):
        return self.call("GET", path)

    def post(self, path, **body):
        return self.call("POST", path, body)

    def patch(self, path, **body):
        return self.call("PATCH", path, body)

    def do(self, path, **body):
        """A keyed POST, under a fresh key unless one is given."""
        return self.post(path, **{"request_id": key(), **body})

    def results(self, path):
        return ok(self.get(path))["results"]


def ok(response):
    """The body of an answer that must be a success."""
    assert 200 <= response.status_code < 300, response.content
    return response.json()


def refusal(response):
    """An error's status and reason."""
    assert response.status_code >= 400, response.content
    body = response.json()
    return response.status_code, body["error"] if "error" in body else body["details"]["reason"]
