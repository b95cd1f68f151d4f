"""The client keeps up with the OpenAPI schema."""

import inspect
import re
from typing import get_args

import pytest
from drf_spectacular.generators import SchemaGenerator
from pydantic.alias_generators import to_snake

from client.tests.calls import CALLS, call, method
from client.tests.stub import Stub, refusal
from xradius_client import ApiError

SET_BY_THE_CLIENT = {"cursor", "mode"}
# The client's lists are iterators, which have no place for a total.
UNUSED_QUERY_PARAMETERS = {"count"}


@pytest.fixture(scope="module")
def operations():
    """The names of what each operation takes in its query and its body."""
    schema = SchemaGenerator().get_schema(public=True)

    def fields(operation):
        names = {p["name"] for p in operation.get("parameters", []) if p["in"] == "query"}
        names -= UNUSED_QUERY_PARAMETERS
        for content in operation.get("requestBody", {}).get("content", {}).values():
            component = content["schema"]["$ref"].rpartition("/")[2]
            names |= schema["components"]["schemas"][component]["properties"].keys()
        return {to_snake(name) for name in names}

    return {
        (verb.upper(), re.sub(r"{\w+}", "1", path)): fields(operation)
        for path, verbs in schema["paths"].items()
        for verb, operation in verbs.items()
        if not path.startswith("/api/v1/radius/")
    }


@pytest.fixture
def methods(tmp_path):
    """The names of the arguments of the methods that call each operation."""
    found = {}
    for name in CALLS.keys() - {"health"}:
        stub = Stub(refusal(400))
        with pytest.raises(ApiError):
            call(stub.client, name, folder=tmp_path)
        [request] = stub.requests
        names = found.setdefault((request.method, request.url.path), set())
        names.update(
            argument.removesuffix("_") for argument in arguments(method(stub.client, name))
        )
    return found


def arguments(function):
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            [typed_dict] = get_args(parameter.annotation)
            yield from typed_dict.__annotations__
        else:
            yield parameter.name


def test_every_operation_has_a_method_and_every_method_an_operation(operations, methods):
    assert set(methods) == set(operations)


def test_every_field_and_filter_can_be_given(operations, methods):
    lacking = {
        operation: missing
        for operation, fields in operations.items()
        if (missing := fields - SET_BY_THE_CLIENT - methods.get(operation, set()))
    }
    assert lacking == {}
