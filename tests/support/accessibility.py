"""Judges pages in Chromium: by axe-core, and by whether the keyboard reaches all that a mouse does.

The pages are fetched beforehand, by the test client. Those that share a head take turns in one
document, since loading axe-core and the styles costs several times more than a check does.
"""

import re
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe
from django.contrib.staticfiles import finders

from tests.support.console import WIDE, browser_page

ORIGIN = "http://localhost"  # nothing is sent there: `showing` answers every request itself

NARROW = {"width": 320, "height": 640}

CHECKS = (Path(__file__).parent / "accessibility.js").read_text()


def distinct_pages(pages):
    """Of (path, html), the first of each route, and any with a kind of element not seen before."""
    routes, kinds = set(), set()
    for path, html in pages:
        route = re.sub(r"\d+|ui-[\w-]+", "", path)
        tags = {
            re.sub(r'(?<!class)(?<!type)="[^"]*"', "", tag) for tag in re.findall("<[^>]*>", html)
        }
        if route not in routes or not tags <= kinds:
            yield {"path": path, "html": html, "isNovel": not tags <= kinds}
        routes.add(route)
        kinds |= tags


@contextmanager
def showing(browser, pages, **options):
    """A tab that is given `pages`, by path, and the static files. Any other path is empty."""

    def answer(route):
        path = urlsplit(route.request.url).path
        if file := path.startswith("/static/") and finders.find(path.removeprefix("/static/")):
            route.fulfill(path=file)
        elif path in pages:
            route.fulfill(body=pages[path], content_type="text/html; charset=utf-8")
        else:
            route.fulfill(status=204)  # a browser stays where it is

    tab = browser_page(browser, ORIGIN, **options)
    tab.context.route("**/*", answer)
    try:
        yield tab
    finally:
        tab.context.close()


def _head_of(html):
    head = html[: html.index("<body")] if "<body" in html else ""
    return re.sub(r"<title>.*?</title>|\s+", "", head, flags=re.DOTALL), "nav-sidebar" in html


def accessibility_faults(browser, pages):
    """The faults of `distinct_pages`, each with the first page that has it.

    Each page is judged on a narrow phone. Colours go with the kind of element, so a page that
    brings a new kind is also judged on a wide screen, in both themes.
    """
    faults, served, axe = {}, {}, Axe().axe_script
    for viewport, chosen in ((NARROW, pages), (WIDE, [page for page in pages if page["isNovel"]])):
        by_head = defaultdict(list)
        for page in chosen:
            by_head[_head_of(page["html"])].append(page)
        with showing(browser, served, viewport=viewport, reduced_motion="reduce") as tab:
            for alike in by_head.values():
                served["/page"] = alike[0]["html"]
                tab.goto("/page")
                tab.evaluate(axe)
                tab.keyboard.press("Tab")  # from now on, the browser shows the focus
                for fault, path in tab.evaluate(CHECKS, [alike, viewport is WIDE]):
                    faults.setdefault(fault, path)
    return [f"{path}: {fault}" for fault, path in faults.items()]
