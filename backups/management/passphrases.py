"""A backup's passphrase, from a file or the keyboard. In an argument, `ps` would show it."""

from argparse import ArgumentParser
from getpass import getpass
from pathlib import Path
from typing import Any

from backups.services import check_passphrase
from core.errors import Invalid


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--passphrase", action="store_true", help="ask for a passphrase")
    parser.add_argument(
        "--passphrase-file", type=Path, metavar="FILE", help="read it from this file's first line"
    )


def read_passphrase(options: dict[str, Any], *, is_new: bool) -> str:
    """The passphrase that the options ask for, or "" if they ask for none."""
    if path := options["passphrase_file"]:
        try:
            passphrase = Path(path).read_text("utf-8-sig").partition("\n")[0]
        except UnicodeDecodeError:
            raise Invalid(f"Save {path} as UTF-8 text.") from None
    elif options["passphrase"]:
        try:
            passphrase = getpass("Passphrase: ")
            if is_new and getpass("The same again: ") != passphrase:
                raise Invalid("The two passphrases differ. Nothing was written.")
        except EOFError:
            raise Invalid("There is no keyboard here. Use --passphrase-file.") from None
    else:
        return ""
    if is_new:
        check_passphrase(passphrase)
    return passphrase
