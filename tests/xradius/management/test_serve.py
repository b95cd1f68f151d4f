"""A first run, from the checkout and from an installation, as a newcomer would make it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from faults.programs import free_port
from tests.support.node import MANAGE, ROOT, Node, eventually

pytestmark = pytest.mark.only_on("sqlite")

SYSTEMD = ("JOURNAL_STREAM", "INVOCATION_ID")
SETTINGS = (
    *SYSTEMD,
    "XRADIUS_",
    "DATABASE_URL",
    "SECRET_KEY",
    "ALLOWED_HOSTS",
    "DJANGO_",
    "PYTHONPATH",
)


@pytest.fixture
def env(tmp_path):
    plain = {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)}
    return {**plain, "XRADIUS_DATA_DIR": str(tmp_path / "data"), "DATABASE_URL": ""}


def serving(env, program=MANAGE, cwd=None):
    port = free_port()
    return Node([*program, "serve", "--port", str(port), "--workers", "2"], env, port, cwd)


def shell(script, **variables):
    run = subprocess.run(
        ["bash", "-euc", script], env=os.environ | variables, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return [json.loads(line) for line in run.stdout.splitlines()]


def token_of(node):
    return re.search(r"token: (\S+)", node.output)[1]


def is_gone(node):
    """Whether its process group is empty, but for zombies that nobody has reaped yet."""
    listing = subprocess.check_output(["ps", "-A", "-o", "pgid=,stat="], text=True)
    return not re.search(rf"^ *{node.process.pid} +[^Z ]", listing, re.MULTILINE)


def assert_printed_lines_credit_once(node):
    user, first, again = shell("\n".join(re.findall(r"^curl .*", node.output, re.MULTILINE)))
    assert (user["balance"], first["new_balance"], first["replay"]) == ("0.00", "250.00", False)
    assert again == {**first, "replay": True}


@pytest.mark.needs("curl", "ps")
def test_a_first_run_prints_its_secrets_once_and_ctrl_c_leaves_nothing(env):
    with serving(env) as first:
        assert_printed_lines_credit_once(first)
        token = token_of(first)
        os.killpg(first.process.pid, signal.SIGINT)
        assert first.process.wait(60) == 0
        eventually(lambda: is_gone(first))
        assert "Traceback" not in first.output

    with serving(env) as second:
        assert "token" not in second.output
        assert second.client(token).get("/api/v1/users/1").json()["balance"] == "250.00"
        rival = [*MANAGE, "serve", "--port", str(second.port)]
        refused = subprocess.run(rival, env=env, capture_output=True, text=True, timeout=60)
        assert (refused.returncode, "Cannot listen" in refused.stderr) == (2, True)
        second.process.kill()  # its children must notice by themselves
        eventually(lambda: is_gone(second))

    data = Path(env["XRADIUS_DATA_DIR"])
    assert not [path for path in [data, *data.rglob("*")] if path.stat().st_mode & 0o077]


@pytest.mark.needs("curl")
def test_the_curl_lines_of_the_readme_and_the_first_steps_work(env):
    def run(page):
        blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
        script = "\n".join(block for block in blocks if "curl" in block)
        return shell(script.replace("http://127.0.0.1:8000", node.url), TOKEN=token_of(node))

    with serving(env) as node:
        _user, first, again = run("README.md")
        *_set_up, conflict, _plan, batch, same_batch, _ready, spent, replayed, sold, made = run(
            "docs/guide/getting-started.md"
        )

    assert (first["new_balance"], again) == ("250.00", {**first, "replay": True})
    assert conflict["details"]["reason"] == "request_id_conflict"
    assert (batch["replay"], same_batch["replay"]) == (False, True)
    assert (spent.pop("new_balance"), replayed) == ("300.00", spent)
    assert (sold["invoice_number"], len(made["results"])) == (1, 4)


def test_a_first_run_behind_a_proxy_says_to_sign_in_at_the_public_address(env):
    """The node's own address would only redirect a browser to HTTPS, which it does not speak."""
    proxied = {"XRADIUS_PUBLIC_URL": "https://isp.example", "XRADIUS_BEHIND_TLS_PROXY": "true"}
    with serving(env | proxied) as node:
        assert "Sign in at https://isp.example/admin/" in node.output


@pytest.mark.parametrize("command", ["serve", "worker"])
def test_a_wrong_encryption_key_stops_start_up(env, command):
    create = [*MANAGE, "create_tenant", "acme", "--currency", "KES", "--json"]
    made = json.loads(subprocess.check_output(create, env=env))
    assert made.keys() == {"tenant", "username", "password", "token"}

    run = subprocess.run(
        [*MANAGE, command, *(["--port", str(free_port())] if command == "serve" else [])],
        env={**env, "XRADIUS_ENCRYPTION_KEY": "another key"},
        capture_output=True,
        text=True,
        timeout=120,
    )

    assert run.returncode == 2
    assert "XRADIUS_ENCRYPTION_KEY is not the encryption key of this database" in run.stderr


@pytest.mark.needs("curl", "git")
def test_it_installs_from_a_wheel_and_from_git(env, tmp_path):
    source, venv = tmp_path / "source", tmp_path / "venv"
    ignored = [line.strip("/") for line in (ROOT / ".gitignore").read_text().split()]
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".git", *ignored))
    shell(
        """cd "$SOURCE" && git init -q && git add . &&
        git -c user.name=test -c user.email=test@example.com commit -qm test &&
        "$PYTHON" -m venv "$VENV" && "$VENV/bin/pip" -q wheel --no-deps -w ../wheels . >&2""",
        SOURCE=str(source),
        VENV=str(venv),
        PYTHON=sys.executable,
    )
    install = [venv / "bin/pip", "-q", "install", "--no-compile", "-c", ROOT / "requirements.txt"]

    for n, origin in enumerate([next((tmp_path / "wheels").iterdir()), f"git+file://{source}"]):
        subprocess.run([venv / "bin/pip", "-q", "uninstall", "-y", "xradius"], check=True)
        subprocess.run([*install, origin], check=True)
        fresh = {**env, "XRADIUS_DATA_DIR": str(tmp_path / f"data{n}")}
        with serving(fresh, [venv / "bin/xradius"], cwd=venv) as node:
            assert_printed_lines_credit_once(node)
            api = node.client(token_of(node))
            batch = {"request_id": "b", "count": 1, "mode": "balance", "value": 1}
            assert api.post("/api/v1/card-batches", json=batch).status_code == 202
            eventually(lambda api=api: api.get("/api/v1/card-batches/1/cards").is_success)
            sign_in = api.get("/", follow_redirects=True)
            assets = re.findall(r'"(/static/[^"]+)"', sign_in.text)
            assert assets and all(api.get(asset).is_success for asset in assets)


def test_a_missing_or_empty_key_file_is_refused_and_nothing_is_written(env):
    subprocess.run([*MANAGE, "migrate", "-v0"], env=env, check=True)
    data = Path(env["XRADIUS_DATA_DIR"])

    def refusal():
        before = {path.name: path.read_bytes() for path in data.iterdir()}
        command = [*MANAGE, "serve", "--port", str(free_port())]
        run = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
        assert (run.returncode, "Traceback" in run.stderr) == (2, False)
        assert {path.name: path.read_bytes() for path in data.iterdir()} == before
        return run.stderr

    (data / "secret_key").write_text("\n")
    assert "secret_key is empty" in refusal()
    (data / "secret_key").unlink()
    (data / "encryption_key").unlink()
    assert "bring back the file encryption_key" in refusal()


@pytest.mark.needs("curl")
def test_it_serves_where_processes_are_spawned(env):
    """CI names the newest Python that is supported, where spawning is the default."""
    spawning = (
        "import multiprocessing; multiprocessing.set_start_method('spawn');"
        "from xradius.__main__ import main; main()"
    )
    newest = os.environ.get("NEWEST_PYTHON")
    program = [newest, *MANAGE[1:]] if newest else [sys.executable, "-c", spawning]

    with serving(env, program, cwd=ROOT) as node:
        assert_printed_lines_credit_once(node)
        assert 'effect table=manager_journal tenant=1 request_id="first"' in node.output
        node.process.terminate()
        assert node.process.wait(60) == 0
        assert "Traceback" not in node.output
