"""Where settings come from: the environment, then `.env`, then the data folder."""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

import environ
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

_root = Path(__file__).resolve().parents[2]
_is_checkout = (_root / "manage.py").exists()

env = environ.Env()
env.read_env((_root if _is_checkout else Path.cwd()) / ".env")

_default_data_dir = _root / "data" if _is_checkout else user_data_path("xradius")
DATA_DIR = Path(env.str("XRADIUS_DATA_DIR", "") or _default_data_dir).expanduser().resolve()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

KEY_FILES = {"SECRET_KEY": "secret_key", "XRADIUS_ENCRYPTION_KEY": "encryption_key"}


def read_key(variable: str) -> str:
    """The variable's value, or else that of its file in the data folder, or else nothing."""
    # Not through `env`, which would read a value that starts with "$" as another variable's name.
    if given := os.environ.get(variable):
        return given
    path = DATA_DIR / KEY_FILES[variable]
    if not path.exists():
        return ""
    if not (key := path.read_text().strip()):
        raise ImproperlyConfigured(
            f"The key file {path} is empty. Bring it back from your copy of the data folder. "
            "If this installation has never run, delete the file, and a key will be made."
        )
    return key


def store_key_if_absent(variable: str, new_key: str) -> str:
    """Store `new_key` in the data folder unless there is a key already. Returns the one to use."""
    if not read_key(variable):
        # Written whole and then linked, so that of two processes that start together one wins.
        with NamedTemporaryFile("w", dir=DATA_DIR) as draft, suppress(FileExistsError):
            draft.write(new_key)
            draft.flush()
            os.fsync(draft.fileno())
            (DATA_DIR / KEY_FILES[variable]).hardlink_to(draft.name)
    return read_key(variable)
