"""Judges pages in Chromium: by axe-core, and by whether the keyboard reaches all that a mouse does.

The pages are fetched beforehand, by the test client. Those that share a head take turns in one
document, since loading axe-core and the styles costs several times more than a check does.
"""

import re
from contextlib import contextmanager
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe
from django.contrib.staticfiles import finders

from tests.support.console import WIDE, Markup, browser_page
from tests.support.crawling import is_html

ORIGIN = "http://localhost"  # nothing is sent there: `showing` answers every request itself

NARROW = {"width": 320, "height": 640}

SWAP = """(html) => {
  const page = new DOMParser().parseFromString(html, "text/html");
  const part = (root) => root.querySelector("main");
  part(document).replaceWith(part(page));
  document.title = page.title;
  dispatchEvent(new Event("pageshow"));
}"""

AXE = """async ([whole, rules]) => {
  const options = { resultTypes: ["violations"], preload: false, selectors: false };
  if (rules) options.runOnly = rules;
  const root = whole ? document : document.querySelector("main");
  const { violations } = await axe.run(root, options);
  return violations.flatMap((rule) => rule.nodes
    .filter((node) => ["serious", "critical"].includes(node.impact))
    .map((node) => `${rule.id}: ${node.html.slice(0, 120)}`));
}"""

# Whatever shows a pointer, or answers a click, must take the focus in its turn and show it.
KEYBOARD = """(whole) => {
  const controls = "a, button, input, select, textarea, summary, [tabindex]", faults = [];
  const root = whole ? document.body : document.querySelector("main");
  const say = (fault, element) => faults.push(`${fault}: ${element.outerHTML.slice(0, 120)}`);
  for (const element of root.querySelectorAll("*")) {
    if (element.matches("details > *")) element.parentElement.open = true;
    if (!element.checkVisibility({ visibilityProperty: true }) || element.disabled) continue;
    if (!element.matches(controls)) {
      const isClicked = getComputedStyle(element).cursor === "pointer"
        || element.getAttributeNames().some((name) => /click$/.test(name));
      const isInControl = element.closest(`label, ${controls}:not(main)`);
      if (isClicked && !isInControl) say("only for a mouse", element);
    } else if (element.tagName !== "MAIN") {
      element.focus({ preventScroll: true });
      const { outlineStyle, outlineWidth } = getComputedStyle(element);
      const isReached = document.activeElement === element && element.tabIndex === 0;
      const isOutlined = outlineStyle !== "none" && parseFloat(outlineWidth) > 0;
      if (!isReached) say("not reached by Tab", element);
      else if (!isOutlined) say("no visible focus", element);
    }
  }
  document.activeElement.blur();
  return faults;
}"""

# The rules whose verdict depends on the theme, and those that depend on the width.
BY_THEME = ["color-contrast", "link-in-text-block"]
BY_WIDTH = ["scrollable-region-focusable"]


def distinct_pages(responses):
    """The first of each route, and any later one that has a kind of element not seen before."""
    seen = set()
    for response in filter(is_html, responses):
        route = re.sub(r"\d+|ui-[\w-]+", "", response.request["PATH_INFO"])
        tags = Markup(response).tags
        kinds = {
            route,
            *((tag, attrs.get("class"), attrs.get("type"), *attrs) for tag, attrs in tags),
        }
        if response.content and not kinds <= seen:
            seen |= kinds
            yield response.request["PATH_INFO"], response.text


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
    """Each fault in `pages`, which are (path, html), with the first page that has it."""
    faults, served, axe, head = {}, {}, Axe().axe_script, None
    with showing(browser, served, reduced_motion="reduce") as tab:
        for path, html in sorted(pages, key=lambda page: _head_of(page[1])):
            if is_first := _head_of(html) != head:
                head, served["/page"] = _head_of(html), html
                tab.goto("/page")
                tab.evaluate(axe)
                tab.keyboard.press("Tab")  # from now on, the browser shows the focus
            else:
                tab.evaluate(SWAP, html)
            for fault in _faults_of_shown(tab, whole=is_first, has_dark="x-data" in html):
                faults.setdefault(fault, path)
    return [f"{path}: {fault}" for fault, path in faults.items()]


def _faults_of_shown(tab, *, whole, has_dark):
    if whole:
        tab.evaluate("document.querySelectorAll('nav details').forEach((menu) => menu.open = true)")
    yield from tab.evaluate(AXE, [whole, None])
    yield from tab.evaluate(KEYBOARD, whole)
    # The dark theme is judged on a narrow phone, so that one more layout serves for both.
    tab.evaluate("(on) => document.documentElement.classList.toggle('dark', on)", has_dark)
    if whole:
        yield from (f"dark: {fault}" for fault in tab.evaluate(AXE, [whole, BY_THEME]))
    tab.set_viewport_size(NARROW)
    tab.evaluate("dispatchEvent(new Event('resize'))")
    yield from (f"dark, narrow: {f}" for f in tab.evaluate(AXE, [whole, BY_THEME + BY_WIDTH]))
    if tab.evaluate("document.documentElement.scrollWidth") > NARROW["width"]:
        yield f"it scrolls sideways on a phone: {tab.title()}"
    tab.evaluate("document.documentElement.classList.remove('dark')")
    tab.set_viewport_size(WIDE)
