"""Finds pages by following links, so a test that walks them also walks those added later."""

import re
from urllib.parse import urljoin

from tests.support.console import Markup

EXAMPLES_OF_A_PAGE = 3
RECEIPT = r"/(journal|activations)/\d+/$"  # each kind of record is laid out in its own way


def is_html(response):
    return response.get("Content-Type", "").startswith("text/html")


def crawl(client, addresses, under="/admin/"):
    """Each of `addresses`, and a few examples of every kind of link that they lead to."""
    queue, seen, examples = list(addresses), set(addresses), {}
    while queue:
        address = queue.pop()
        response = client.get(address, follow=True)
        yield address, response
        if not is_html(response):
            continue
        for tag, attributes in Markup(response).tags:
            target = urljoin(address, attributes.get("href", ""))
            if tag == "a" and target.startswith(under) and target not in seen:
                seen.add(target)
                kind = examples.setdefault(re.sub(r"\d+", "", target), [])
                kind.append(target)
                if len(kind) <= EXAMPLES_OF_A_PAGE or re.search(RECEIPT, target):
                    queue.append(target)
