"""Text that is not marked, or is marked where xgettext cannot see it, reaches no catalogue."""

import ast
import re

import pytest
from django.conf import settings

from tenants.pages.audit_words import ACTIONS
from tests.support.node import ROOT

pytestmark = pytest.mark.only_on("sqlite")

# How many of each function's first arguments are extracted.
MARKERS = {"_": 1, "gettext": 1, "gettext_lazy": 1, "gettext_noop": 1, "npgettext": 3}
MARKERS |= dict.fromkeys(["ngettext", "ngettext_lazy", "pgettext", "pgettext_lazy"], 2)
SHOWN_KEYWORDS = {"label", "help_text", "empty", "blank", "empty_label"}
SHOWN_ATTRIBUTES = {"title", "heading", "intro", "submit", "empty", "label", "help_text"}
SHOWN_BY = {"notice", "paragraph", "card", "badge", "stat", "button", "link", "Column", "Link"}
SHOWN_BY |= {"done", "problem", "add_error", "ValidationError", "money_column", "time_column"}
WORDS = re.compile(r"\b[A-Z][a-z]+\b|[a-z]{2} [a-z]{2}")


def name_of(node):
    return getattr(node, "id", None) or getattr(node, "attr", "")


def is_marker(node):
    return isinstance(node, ast.Call) and name_of(node.func) in MARKERS


def written_out(node):
    """The literal text that an expression may come to, outside any call."""
    if isinstance(node, ast.Constant):
        return node.value if isinstance(node.value, str) else ""
    parts = {
        ast.JoinedStr: lambda: node.values,
        ast.BoolOp: lambda: node.values,
        ast.IfExp: lambda: [node.body, node.orelse],
        ast.BinOp: lambda: [node.left],
    }
    return "|".join(map(written_out, parts.get(type(node), list)()))


def shown_by(node):
    """The expressions that this piece of a page's code puts before a reader."""
    if isinstance(node, ast.Assign) and SHOWN_ATTRIBUTES & set(map(name_of, node.targets)):
        yield node.value
    if isinstance(node, ast.Call):
        yield from (each.value for each in node.keywords if each.arg in SHOWN_KEYWORDS)
        yield from node.args if name_of(node.func) in SHOWN_BY else []


def faults_in(source, *, draws_pages=True):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.JoinedStr) and any(map(is_marker, ast.walk(node))):
            yield node.lineno, "a message inside an f-string"
        if is_marker(node):
            messages = node.args[: MARKERS[name_of(node.func)]]
            if any(not isinstance(each, ast.Constant) and written_out(each) for each in messages):
                yield node.lineno, "a message that is put together before it is translated"
        if isinstance(node, ast.alias) and node.name in MARKERS and node.asname not in (None, "_"):
            yield node.lineno, "a name for gettext that makemessages does not know"
        if draws_pages and any(WORDS.search(written_out(each)) for each in shown_by(node)):
            yield node.lineno, "text that is not marked"


@pytest.fixture(scope="module")
def sources():
    folders = {app.partition(".")[0] for app in settings.OWN_APPS} | {"core", "web"}
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    return {
        str(path.relative_to(ROOT)): path.read_text()
        for path in paths
        if "migrations" not in path.parts and path.name != "demo.py"
    }


def test_all_text_in_the_source_can_be_extracted(sources):
    faults = [
        f"{path}:{line}: {fault}"
        for path, source in sources.items()
        for line, fault in faults_in(source, draws_pages=re.search("pages|^portal/", path))
    ]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    "source",
    [
        """f"{paid} {_('Prices include tax.')}" """,
        '_(f"Added {name}.")',
        '_("Added %s." % name)',
        "from django.utils.translation import gettext_lazy as lazy",
        'ui.notice(f"Added {name}.")',
        'forms.CharField(label="Name")',
        'title = "Plans"',
    ],
)
def test_the_check_would_see(source):
    assert len(list(faults_in(source))) == 1


def test_every_action_of_the_audit_log_has_words(sources):
    recorded = r'audit\.(?:record|record_change|change_entry)\(\s*[^"]*?,\s*"(\w+\.\w+)"'
    actions = {action for source in sources.values() for action in re.findall(recorded, source)}
    assert "token.created" in actions
    assert actions - ACTIONS.keys() == set()
