"""On a narrow phone, no amount is broken across lines and no page scrolls sideways."""

import pytest

from tests.support.console import browser_page, chromium, url
from tests.support.world import World

# The amounts whose characters are not all on one line.
BROKEN = r"""() => {
  const broken = [], nodes = document.createTreeWalker(content, NodeFilter.SHOW_TEXT);
  while (nodes.nextNode()) {
    for (const found of nodes.currentNode.data.matchAll(/[-+]?KES\s[\d,.]+\d/g)) {
      const range = new Range();
      range.setStart(nodes.currentNode, found.index);
      range.setEnd(nodes.currentNode, found.index + found[0].length);
      const tops = new Set([...range.getClientRects()].map((box) => Math.round(box.bottom)));
      if (tops.size > 1) broken.push(found[0]);
    }
  }
  return broken;
}"""


@pytest.mark.only_on("sqlite")
@pytest.mark.needs("chromium")
def test_large_amounts_stay_whole(live_server):
    world = World(currency="KES")
    reseller = world.manager("reseller", credit_limit=900_000_000_00)
    subscriber = world.subscriber(of=reseller, full_name="W" * 80)
    line = world.deposit(subscriber, 123_456_789_00, by=reseller)
    pages = [("index",), ("manager", reseller.id), ("subscriber", subscriber.id), ("line", line.id)]
    with chromium() as browser:
        tab = browser_page(browser, live_server.url, world.owner, {"width": 320, "height": 640})
        for page in pages:
            tab.goto(url(*page))
            assert "123,456,789.00" in tab.inner_text("#content"), page
            assert tab.evaluate(BROKEN) == [], page
            assert tab.evaluate("document.documentElement.scrollWidth") == 320, page
