"""The `xradius` command, which `manage.py` is too."""

import os
import sys

from django.core.management import execute_from_command_line


def main() -> None:
    os.umask(0o077)  # the database, keys, exports and backups are this user's alone
    os.environ["DJANGO_SETTINGS_MODULE"] = "xradius.settings"
    execute_from_command_line(sys.argv)


if __name__ == "__main__":
    main()
