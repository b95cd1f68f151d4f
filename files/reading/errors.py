"""How a reader says that a file, a row or a cell cannot be read."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from core.errors import Invalid


@dataclass(frozen=True, order=True)
class Problem:
    """Something wrong with one line of a file or, if `line` is 0, with all of it."""

    line: int
    message: str

    def __str__(self) -> str:
        if not self.line:
            return self.message
        return _("Line %(line)d: %(message)s") % {"line": self.line, "message": self.message}


class BadCell(ValueError):
    """One cell cannot be read. `%(cell)s` in the message is filled in by whoever knows the cell."""

    def __init__(self, message: str, *, option: str = "", **values: object) -> None:
        self.option = option  # how the command line settles it, if there is a particular way
        self.message, self.values = message, {"cell": _("the cell"), **values}

    def __str__(self) -> str:
        return self.message % self.values


def unreadable(cause: str, reason: str = "file_unreadable", *, option: str = "") -> Invalid:
    """`option` is how the command line settles it. The admin UI has a form instead."""
    advice = option and _("Settle it with %(option)s.") % {"option": option}
    message = " ".join(filter(None, [cause, advice, _("Nothing was changed.")]))
    return Invalid(message, reason, cause=cause, has_option=bool(option))


def quoted(text: str) -> str:
    """Quote a cell for a message: short, and with no control character left raw."""
    return repr(text if len(text) <= 40 else text[:39] + "…")
