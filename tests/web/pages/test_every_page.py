"""Every page can be read and reached: in its reader's language, by axe-core, and by keyboard."""

from types import SimpleNamespace

import pytest

from tests.support.accessibility import accessibility_faults, distinct_pages
from tests.support.console import Operator, chromium
from tests.support.crawling import is_html
from tests.support.database import undone_afterwards
from tests.support.provider_fixtures import *  # noqa: F403
from tests.support.pseudo_language import (
    TO_ENGLISH,
    catalogued,
    made_up_language,
    texts_in,
    untranslated,
)
from tests.support.stage import pages
from tests.support.walks import admin_responses, portal_responses

pytestmark = [pytest.mark.only_on("sqlite"), pytest.mark.slow]

FAULTY = """<!doctype html><html lang="en"><title>Faulty</title><body><main>
<input><p style="color: #ccc">Pale</p><b style="cursor: pointer">Click</b>
<a href="/" style="outline: none">Link</a><p style="width: 900px">Wide</p></main>"""


def walk(responses, typed=()):
    """One walk serves every test, so the made-up language is turned back for the browser."""
    pages()  # the modules are imported first, so that none keeps a made-up word
    with undone_afterwards(), made_up_language() as messages:
        responses = list(responses)
        shown = [
            (page.request["PATH_INFO"], page.text.translate(TO_ENGLISH))
            for page in responses
            if is_html(page) and page.content
        ]
        return SimpleNamespace(
            messages=messages,
            untranslated=untranslated(responses, typed),
            has_pdf=any(page.get("Content-Type") == "application/pdf" for page in responses),
            pages=list(distinct_pages(shown)),
        )


@pytest.fixture(scope="module")
def admin(_cast):
    typed = texts_in([list(post.fields.values()) for post in _cast.mine.posts.values()])
    return walk(admin_responses(_cast), typed)


@pytest.fixture
def portal(world, mpesa, daraja):
    return walk(portal_responses(world, mpesa, daraja))


def test_no_text_of_the_admin_ui_is_unmarked(admin):
    assert admin.has_pdf
    assert not admin.untranslated, "\n".join(admin.untranslated)


def test_the_catalogue_has_every_message_that_the_admin_ui_looks_up(admin):
    missing = admin.messages - catalogued("ar")
    assert not missing, f"Run `make messages`. It must find: {missing}"


def test_every_text_of_the_portal_reaches_every_catalogue(portal):
    assert portal.has_pdf
    assert not portal.untranslated, "\n".join(portal.untranslated)
    # The French and Swahili catalogues leave out the modules that only managers read.
    missing = portal.messages - catalogued("fr")
    assert not missing, f"Run `make messages`. It must find: {missing}"


def test_the_walk_would_see_text_that_was_never_marked(world, monkeypatch):
    monkeypatch.setattr(pages()["plans"], "intro", "Never marked")
    found = walk(Operator(world.owner).open(name) for name in ["plans"])
    assert found.untranslated == ["/admin/plans/: Never marked"]


@pytest.mark.needs("chromium")
def test_axe_and_the_keyboard_find_no_fault_on_any_page(admin, portal):
    assert len(admin.pages) > 0.8 * len(pages())  # the rest are downloads
    assert len(portal.pages) > 15
    planted = list(distinct_pages([("/planted", FAULTY)]))
    with chromium() as browser:
        found = accessibility_faults(browser, [*admin.pages, *portal.pages, *planted])

    faults = [fault for fault in found if not fault.startswith("/planted")]
    assert not faults, "\n".join(faults)
    for fault in ("label:", "color-contrast", "only for a mouse", "no visible focus", "sideways"):
        assert fault in " ".join(found)
