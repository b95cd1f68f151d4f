import re

import pytest

from tests.support.node import ROOT
from tools.api_reference import render_pages

INDEX = ROOT / "docs/README.md"
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *MANUAL]


def links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        yield (page.parent / target).resolve() if target else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_index_lists_every_page():
    assert set(MANUAL) - {INDEX} <= {target for target, _anchor in links(INDEX)}


@pytest.fixture(scope="module")
def generated():
    return render_pages()


def test_the_apis_reference_is_up_to_date(generated):
    stale = [page.name for page, text in generated.items() if page.read_text() != text]
    assert not stale, "Run `make reference`."


def test_the_reference_gives_a_calls_roles_fields_and_answer(generated):
    calls = generated[ROOT / "docs/api/reference.md"].split("\n### ")
    [deposit] = [call for call in calls if call.startswith("POST /api/v1/users/{user_id}/deposit")]
    assert "**Roles:** owner, cashier, reseller, gateway\n" in deposit
    assert "| `amount` | amount | Required. |" in deposit
    assert "**Answer 200:** {`journal_id` integer," in deposit
