"""Write the API's reference pages from the OpenAPI document. `make reference` runs this."""

import inspect
import json
from collections import defaultdict
from io import StringIO
from pathlib import Path
from typing import Any

import django
from django.core.management import call_command
from drf_spectacular.generators import EndpointEnumerator

from tenants.roles import GRANTS, Role

Json = dict[str, Any]

FOLDER = Path(__file__).resolve().parents[1] / "docs/api"
GENERATED = "<!-- Generated from the OpenAPI document by `make reference`. Do not edit. -->"
CALLS_INTRODUCTION = """\
This page is generated from the OpenAPI document, which a server has at `/api/schema`.
[The API](README.md) has what all calls share: tokens, amounts, times, paging and errors.

**Roles** are those that may make the call. A role may still see only its own rows, or be refused
one field. A call that answers with a page also takes `page_size`, `order` and `count`.
The type `key` is an [idempotency key](guarantee.md)."""
OBJECTS_INTRODUCTION = """\
This page is generated from the OpenAPI document. It has the objects that
[the calls](reference.md) name."""

PAGING_PARAMETERS = {"cursor", "page_size", "order", "count"}
PAGE_FIELDS = {"results", "next", "count", "exact"}
KEY_FIELDS = {"request_id", "idempotencyKey"}
LARGEST_ID = 2**63 - 1


def render_pages() -> dict[Path, str]:
    """The text that each generated page should have."""
    document = read_document()
    reference = Reference(document)
    calls = reference.render_calls()
    objects = reference.render_objects()
    return {
        FOLDER / "reference.md": _page("API reference: calls", CALLS_INTRODUCTION, calls),
        FOLDER / "objects.md": _page("API reference: objects", OBJECTS_INTRODUCTION, objects),
    }


def read_document() -> Json:
    output = StringIO()
    call_command("spectacular", format="openapi-json", stdout=output)
    return dict(json.loads(output.getvalue()))


class Reference:
    """Renders blocks of Markdown. Render the calls first: they decide which objects are needed."""

    def __init__(self, document: Json) -> None:
        self.paths: Json = document["paths"]
        self.schemas: Json = document["components"]["schemas"]
        self.linked_objects: set[str] = set()
        endpoints = EndpointEnumerator().get_api_endpoints()
        self.views = {path: callback.cls for path, _regex, _method, callback in endpoints}

    def render_calls(self) -> list[str]:
        by_tag: dict[str, list[str]] = defaultdict(list)
        for path, operations in self.paths.items():
            for method, operation in operations.items():
                by_tag[operation["tags"][0]] += self._call(path, method, operation)
        blocks = [" · ".join(f"[{tag}](#{tag})" for tag in sorted(by_tag))]
        for tag in sorted(by_tag):
            blocks += [f"## {tag}", *by_tag[tag]]
        return blocks

    def render_objects(self) -> list[str]:
        tables: dict[str, str] = {}
        while missing := self.linked_objects - set(tables):  # a table may link further objects
            tables |= {name: self._field_table("Field", self.schemas[name]) for name in missing}
        return [block for name in sorted(tables) for block in (f"## {name}", tables[name])]

    def _call(self, path: str, method: str, operation: Json) -> list[str]:
        view = self.views[path]
        blocks = [
            f"### {method.upper()} {path}",
            _own_description(view, operation),
            f"**Roles:** {', '.join(_roles(view, method))}",
        ]
        if (query := _query_schema(operation))["properties"]:
            blocks.append(self._field_table("Query", query, is_input=True))
        if "requestBody" in operation:
            body = self._resolve(operation["requestBody"]["content"]["application/json"]["schema"])
            if "properties" in body:
                blocks.append(self._field_table("Body", body, is_input=True))
            else:
                blocks.append(f"**Body:** {self._type(body)}")
        return [block for block in [*blocks, *self._answers(operation)] if block]

    def _answers(self, operation: Json) -> list[str]:
        """Statuses with the same body share a line. The errors of all calls are left out."""
        statuses = defaultdict(list)
        for status, response in sorted(operation["responses"].items()):
            if status.isdigit():
                statuses[self._response_type(response)].append(status)
        return [f"**Answer {' or '.join(same)}:** {body}" for body, same in statuses.items()]

    def _response_type(self, response: Json) -> str:
        content = response.get("content", {})
        if "application/json" in content:
            return self._type(content["application/json"]["schema"])
        return f"a file, as {' or '.join(map(_code, content))}" if content else "no body"

    def _field_table(self, heading: str, schema: Json, *, is_input: bool = False) -> str:
        rows = [f"| {heading} | Type | Notes |", "|---|---|---|"]
        required = schema.get("required", []) if is_input else []
        fields = sorted(schema["properties"].items(), key=lambda field: field[0] not in required)
        for name, field in fields:
            notes = ["Required."] if name in required else []
            notes += [_description(field), _limits(field) if is_input else ""]
            kind = "key" if name in KEY_FIELDS else self._type(field)
            rows.append(f"| `{name}` | {kind} | {' '.join(filter(None, notes))} |")
        return "\n".join(rows)

    def _type(self, schema: Json, *, is_nested: bool = False) -> str:
        text = self._non_null_type(schema, is_nested=is_nested)
        return f"{text} or null" if schema.get("nullable") else text

    def _non_null_type(self, schema: Json, *, is_nested: bool) -> str:
        if choices := schema.get("oneOf") or schema.get("allOf"):
            return " or ".join(self._type(choice, is_nested=is_nested) for choice in choices)
        fields = self._resolve(schema).get("properties", {})
        if set(fields) == PAGE_FIELDS:
            return f"a page of {self._type(fields['results']['items'])}"
        if "$ref" in schema:
            name = _schema_name(schema)
            self.linked_objects.add(name)
            return f"[{name}](objects.md#{name.lower()})"
        if "items" in schema:
            return f"list of {self._type(schema['items'], is_nested=is_nested)}"
        if fields and is_nested:
            return "{" + ", ".join(map(_code, fields)) + "}"
        if fields:
            typed = (f"`{name}` {self._type(f, is_nested=True)}" for name, f in fields.items())
            return "{" + ", ".join(typed) + "}"
        return _scalar_type(schema)

    def _resolve(self, schema: Json) -> Json:
        return dict(self.schemas[_schema_name(schema)]) if "$ref" in schema else schema


def _roles(view: type, method: str) -> list[str]:
    """The document does not say who may call. The handler's declared action does."""
    action = getattr(view, method).action
    return [role for role in Role.values if action in GRANTS[role]]


def _own_description(view: type, operation: Json) -> str:
    """A handler with no docstring is given a base class's, which says nothing of the call."""
    inherited = {inspect.cleandoc(base.__doc__ or "") for base in view.__mro__[1:]}
    return "" if operation.get("description") in inherited else _description(operation)


def _query_schema(operation: Json) -> Json:
    """The query's parameters, in the shape of an object's fields."""
    parameters = [
        parameter
        for parameter in operation.get("parameters", [])
        if parameter["in"] == "query" and parameter["name"] not in PAGING_PARAMETERS
    ]
    return {
        "properties": {
            p["name"]: {**p["schema"], "description": p.get("description", "")} for p in parameters
        },
        "required": [p["name"] for p in parameters if p.get("required")],
    }


def _scalar_type(schema: Json) -> str:
    if "enum" in schema:
        return "one of " + ", ".join(_code(value) for value in schema["enum"] if value)
    # Amounts and dates are strings that the document tells apart only by their examples.
    by_example = {"250.00": "amount", "2031-03-31": "date or time"}
    by_format = {"date-time": "time", "date": "date"}
    kind = by_example.get(schema.get("example", "")) or by_format.get(schema.get("format", ""))
    return kind or str(schema.get("type", "any JSON"))


def _description(described: Json) -> str:
    """On one line, and without the list of choices that drf-spectacular appends."""
    lines = described.get("description", "").splitlines()
    return " ".join(line for line in lines if line and not line.startswith("* `"))


def _limits(field: Json) -> str:
    limits = []
    if field.get("maximum", LARGEST_ID) != LARGEST_ID:
        lowest = f"From {field['minimum']:,} to" if "minimum" in field else "At most"
        limits.append(f"{lowest} {field['maximum']:,}.")
    for keyword, unit in ("maxLength", "characters"), ("maxItems", "items"):
        if keyword in field:
            limits.append(f"Up to {field[keyword]:,} {unit}.")
    if field.get("default") not in (None, ""):
        limits.append(f"Default: `{json.dumps(field['default'])}`.")
    return " ".join(limits)


def _schema_name(reference: Json) -> str:
    return str(reference["$ref"].rpartition("/")[2])


def _code(text: object) -> str:
    return f"`{text}`"


def _page(title: str, introduction: str, blocks: list[str]) -> str:
    return "\n\n".join([GENERATED, f"# {title}", introduction, *blocks]) + "\n"


if __name__ == "__main__":
    django.setup()
    for path, text in render_pages().items():
        path.write_text(text)
