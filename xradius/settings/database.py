"""SQLite in the data folder, unless DATABASE_URL names PostgreSQL."""

from xradius.settings.environment import DATA_DIR, env

LOCK_WAIT_SECONDS = 8

if _url := env.str("DATABASE_URL", ""):
    _database = env.db_url_config(_url)
else:
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "xradius.sqlite3"}

if _database["ENGINE"].endswith("sqlite3"):
    _database["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL",
        "transaction_mode": "IMMEDIATE",
        "timeout": LOCK_WAIT_SECONDS,
    }
else:
    _database["OPTIONS"] = {"connect_timeout": 3, **_database.get("OPTIONS", {})}

DATABASES = {"default": {"CONN_MAX_AGE": None, **_database}}
