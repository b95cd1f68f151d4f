"""Where settings come from: the environment, then `.env`, then the data folder."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

import environ
from platformdirs import user_data_path

_root = Path(__file__).resolve().parents[2]
_is_checkout = (_root / "manage.py").exists()

env = environ.Env()
env.read_env((_root if _is_checkout else Path.cwd()) / ".env")

_default_data_dir = _root / "data" if _is_checkout else user_data_path("xradius")
DATA_DIR = Path(env.str("XRADIUS_DATA_DIR", "") or _default_data_dir).expanduser().resolve()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)


def secret(variable: str, file_name: str) -> str:
    """The variable's value or else the data folder's own, which is made on the first run."""
    # Not through `env`, which would read a value that starts with "$" as another variable's name.
    if given := os.environ.get(variable):
        return given
    path = DATA_DIR / file_name
    if not path.exists():
        # Written whole and then linked, so that of two processes that start together one wins.
        with NamedTemporaryFile("w", dir=DATA_DIR) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            path.hardlink_to(draft.name)
    return path.read_text().strip()
