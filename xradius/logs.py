"""The form of a log line. Nothing logs a secret on purpose; this catches what an error quotes."""

import logging
import re

_SECRETS = {
    re.compile(r"xr_[\w-]{43}|whsec_[\w+/=]+"): "[secret]",
    # A caller may put a card's code in a key. Its last digits are enough to find the line by.
    re.compile(r"(?<![0-9])(?:[0-9]{4}[ -]?){3}(?=[0-9]{4}(?![0-9]))"): "[digits]",
    re.compile(r"(?<=callbacks/)[0-9a-f]{40}"): "[secret]",
    re.compile(r"(?<=/p/)[a-zA-Z2-7]{16}"): "[secret]",
    re.compile(r"://[^/\s@]+@"): "://[secret]@",
    # PostgreSQL quotes the values of the row that it refused.
    re.compile(r"\nDETAIL:  (?:Key|Failing row) .*"): "",
}


class Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        for pattern, mask in _SECRETS.items():
            text = pattern.sub(mask, text)
        return text


def has_traceback(record: logging.LogRecord) -> bool:
    """Drops Django's bare line for each 5xx, whose reason has been logged already."""
    return record.exc_info is not None
