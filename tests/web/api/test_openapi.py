import re
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import call_command

from tests.support.scenes import handlers, load_scenes

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]


def test_the_schema_is_valid_and_has_every_route(client, tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yaml")
    paths = client.get("/api/schema?format=json", HTTP_ACCEPT="application/json").json()["paths"]

    described = {(method.upper(), path) for path, methods in paths.items() for method in methods}
    assert described == {
        (method, "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route)) for method, route in handlers()
    }


def test_swagger_ui_loads_nothing_from_another_host(client):
    assets = re.findall(r'(?:src|href)="([^"]+)"', client.get("/api/docs").text)
    assert len(assets) >= 3
    assert all(a.startswith("/static/") and client.get(a).status_code == 200 for a in assets)


@pytest.mark.only_on("postgresql")  # the stricter of the two about what it will store
def test_schemathesis_finds_no_5xx_and_nothing_off_the_schema(world, live_server, tmp_path):
    """Its paths get the ids of rows that exist, or nearly every answer would be a 404.

    No worker runs, and the calls that try a connection are left out, so nothing is ever sent to
    the URLs that it makes up.
    """
    lines = ["[phases.coverage]", "unexpected-methods = []"]
    for (method, route), make_scene in load_scenes().items():
        scene = make_scene(world)
        pairs = zip(
            route.removeprefix("api/v1/").split("/"), scene.path.lstrip("/").split("/"), strict=True
        )
        ids = {part.strip("<>").split(":")[-1]: value for part, value in pairs if "<" in part}
        path = re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route)
        parameters = ", ".join(f'"path.{name}" = "{value}"' for name, value in ids.items())
        lines += ["[[operations]]", f'include-name = "{method} /{path}"']
        lines.append(f"parameters = {{ {parameters} }}")
    (tmp_path / "schemathesis.toml").write_text("\n".join(lines))

    lines_before, token = world.lines.count(), world.token()

    run = subprocess.run(
        [
            Path(sys.executable).with_name("schemathesis"),
            *[
                "run",
                f"{live_server.url}/api/schema",
                "--header",
                f"Authorization: Bearer {token}",
            ],
            *["--checks", ",".join(CHECKS), "--seed", "1", "--max-examples", "10"],
            *["--exclude-path-regex", "/(test|register)$"],
            *["--phases", "coverage,fuzzing", "--suppress-health-check", "all"],
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )

    assert run.returncode == 0, run.stdout + run.stderr
    assert int(re.search(r"(\d+) generated", run.stdout)[1]) > 500
    assert world.lines.count() > lines_before + 10  # it got past the checks of shape
