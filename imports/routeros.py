"""A MikroTik's `/export` script as a table of its PPP secrets and hotspot users."""

import re
from collections.abc import Iterator
from functools import partial
from typing import IO

from django.utils.translation import gettext as _

from files.reading.cells import NumberedRows, Sheet
from files.reading.decoding import MAX_LINE_CHARS, opening_text, text_lines
from files.reading.errors import unreadable

SHEET_NAME = "RouterOS"
MENUS = {"ppp secret", "ip hotspot user", "user-manager user", "tool user-manager user"}
DEFAULT_PROFILES = {"default", "default-encryption"}
# The table's headers, and the properties that fill each. Those that no column reads are listed
# too, so that the import says what it leaves behind.
HEADERS = {
    "username": ["name", "username"],
    "password": ["password"],
    "profile": ["profile"],
    "disabled": ["disabled"],
    "remote-address": ["remote-address"],
    "email": ["email"],
    "phone": ["phone"],
    "comment": ["comment"],
    "caller-id": ["caller-id", "mac-address"],
    "limits": ["limit-uptime", "limit-bytes-total", "limit-bytes-in", "limit-bytes-out"],
}

SCRIPT_SIGNATURE = re.compile(
    r"\A\s*#.* by RouterOS |(?:^|\r) */(?:ppp|ip|tool|user-manager)[ /]", re.MULTILINE
)
COMMAND = re.compile(r"(/[\w /-]{0,80}?)? *+(?:\b(add|set|remove)\b(?![\w-])(.*))?")
PROPERTY = re.compile(r'\s*([\w.-]+)=("(?:[^"\\]|\\.)*+"|[^\s"]*+)(?=\s|$)|\s*!?[\w.-]+(?=\s|$)')
ESCAPE = re.compile(r"(?:\\[0-9A-F]{2})+|\\(.)")
ESCAPED = dict(zip("nrt_abfv", "\n\r\t \a\b\f\v", strict=True))
NOT_TEXT = "\x1a"  # a control character, so the cell is refused, but only if its column is read


def is_script(file: IO[bytes]) -> bool:
    start = opening_text(file).lstrip()
    return start.startswith(("#", "/")) and SCRIPT_SIGNATURE.search(start) is not None


def as_sheet(file: IO[bytes], encoding: str) -> Sheet:
    return Sheet(partial(_rows, file, encoding), SHEET_NAME)


def _rows(file: IO[bytes], encoding: str, _padded: bool) -> NumberedRows:
    yield 0, list(HEADERS)
    menu = ""
    for line, text in _commands(file, encoding):
        command = COMMAND.fullmatch(text)
        if text.startswith("/"):
            menu = " ".join(re.findall(r"[\w-]+", command[1])) if command else ""
        if command and command[2] == "add" and menu in MENUS:
            given = _properties(line, command[3], encoding)
            if given.get("profile") in DEFAULT_PROFILES:
                del given["profile"]
            values = (
                [given[name] for name in names if name in given] for names in HEADERS.values()
            )
            yield line, [found[0] if found else "" for found in values]


def _commands(file: IO[bytes], encoding: str) -> Iterator[tuple[int, str]]:
    """Each command on one line. The router breaks a long one anywhere, and indents the rest."""
    command, first = "", 0
    for number, text in enumerate(text_lines(file, encoding), start=1):
        text = text.strip(" \t\r\n")
        if not text or (not command and text.startswith("#")):
            continue
        first = first if command else number
        goes_on = (len(text) - len(text.rstrip("\\"))) % 2
        command += text[:-1] if goes_on else text
        if len(command) > MAX_LINE_CHARS:
            break
        if not goes_on:
            yield first, command
            command = ""
    if command:
        raise unreadable(_("The command on line %(line)d never ends.") % {"line": first})


def _properties(line: int, text: str, encoding: str) -> dict[str, str]:
    given, position = {}, 0
    while position < len(text):
        match = PROPERTY.match(text, position)
        if match is None:
            message = _("Line %(line)d is not a RouterOS command. Export the script again.")
            raise unreadable(message % {"line": line})
        if match[1]:
            given[match[1]] = _unquote(match[2], encoding or "utf-8")
        position = match.end()
    return given


def _unquote(value: str, encoding: str) -> str:
    """A router stores bytes, and writes those outside ASCII in hexadecimal."""

    def unescape(match: re.Match[str]) -> str:
        if match[1]:
            return ESCAPED.get(match[1], match[1])
        try:
            return bytes.fromhex(match[0].replace("\\", "")).decode(encoding)
        except UnicodeError:
            return NOT_TEXT

    return ESCAPE.sub(unescape, value[1:-1] if value.startswith('"') else value)
