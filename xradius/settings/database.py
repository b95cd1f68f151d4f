"""SQLite in the data folder, unless DATABASE_URL names PostgreSQL."""

from xradius.settings.environment import DATA_DIR, env

# Both leave time to answer a request within ten seconds.
LOCK_WAIT_SECONDS = 6
DATABASE_WAIT_SECONDS = 7  # for all of a request's stalls together, on PostgreSQL

_POSTGRESQL_OPTIONS = {
    "connect_timeout": 3,
    # Workers and commands wait as long as a statement takes, but notice a host that has vanished.
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}

if _url := env.str("DATABASE_URL", ""):
    _database = env.db_url_config(_url)
else:
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "xradius.sqlite3"}

if _database["ENGINE"].endswith("sqlite3"):
    _database["ENGINE"] = "core.sqlite"
    _database["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL",
        "transaction_mode": "IMMEDIATE",
        "timeout": LOCK_WAIT_SECONDS,
    }
else:
    _database["ENGINE"] = "core.postgresql"
    _database["CONN_HEALTH_CHECKS"] = True
    _database["OPTIONS"] = _POSTGRESQL_OPTIONS | _database.get("OPTIONS", {})

DATABASES = {"default": {"CONN_MAX_AGE": None, **_database}}
