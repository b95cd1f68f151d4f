"""What each release wrote and answered, and the fixture `released`: its database, upgraded."""

import atexit
import gzip
import json
import os
import re
import shutil
import tempfile
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import psycopg
import pytest
from django.db import connection, transaction

from core import clock
from core.db import default_database
from tenants.models import Tenant
from tests.support.api import Api
from xradius.startup import migrated

VERSIONS = ["0.1.0", "0.2.0"]


def recorded_file(version, name):
    return (Path(__file__).parent / f"v{version.replace('.', '_')}" / name).read_bytes()


def unpacked(version, name):
    return gzip.decompress(recorded_file(version, name))


def from_releases(*versions):
    """Run a test once for each version, with `released` as that release left it."""
    return pytest.mark.parametrize("released", versions, indirect=True)


class Release:
    """What a release said as it wrote one of its databases. See `record.py` beside its files."""

    def __init__(self, version, vendor):
        recorded = json.loads(unpacked(version, f"{vendor}-answers.json.gz"))
        self.version = version
        self.now = datetime.fromisoformat(recorded.pop("now"))
        self.__dict__.update(recorded)  # ids, tokens, requests, reads, files, unused_code
        self.backup = recorded_file(version, f"{vendor}-backup.jsonl.gz")
        self.intent_store = unpacked(version, f"{vendor}-intents.sqlite3.gz")

    @property
    def tenant(self):
        return Tenant.objects.get(slug="acme")

    def api(self, who="owner"):
        return Api(self.tokens[who])


class Database:
    """A database apart from the test's own, as the release left it."""

    def __init__(self, version):
        self.folder = Path(tempfile.mkdtemp(prefix="xradius-released-"))
        if connection.vendor == "sqlite":
            self.name = self.folder / "xradius.sqlite3"
            self.name.write_bytes(unpacked(version, "database.sqlite3.gz"))
            self.url = f"sqlite:///{self.name}"
        else:
            self.name = f"released_{uuid4().hex}"
            self._administer(f"CREATE DATABASE {self.name}")
            server = urlsplit(os.environ["TEST_DATABASE_URL"])
            self.url = server._replace(path=f"/{self.name}").geturl()
            without_psql_commands = re.sub(rb"(?m)^\\.*", b"", unpacked(version, "database.sql.gz"))
            with psycopg.connect(self.url) as loader:
                loader.execute(without_psql_commands)

    def as_default(self):
        return default_database({**connection.settings_dict, "NAME": self.name})

    def drop(self):
        shutil.rmtree(self.folder)
        if connection.vendor == "postgresql":
            self._administer(f"DROP DATABASE {self.name} WITH (FORCE)")

    def _administer(self, statement):
        with psycopg.connect(os.environ["TEST_DATABASE_URL"], autocommit=True) as server:
            server.execute(statement)


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@cache
def upgraded_database(version):
    database = Database(version)
    atexit.register(database.drop)
    with database.as_default(), migrated():
        return database


@pytest.fixture
def released(request, django_db_blocker):
    """Use it in place of `world` or `db`. The clock stands where the release left it.

    It is the first release, unless the test is marked with `from_releases`.
    """
    release = Release(getattr(request, "param", VERSIONS[0]), connection.vendor)
    with django_db_blocker.unblock(), clock.fixed_at(release.now):
        database = upgraded_database(release.version)
        with database.as_default(), rolled_back():
            yield release
