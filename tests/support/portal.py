"""Uses the portal in this process, as a browser with no scripts would."""

import re
from html import unescape
from urllib.parse import urljoin, urlsplit

from django.test import Client
from django.urls import reverse

from tests.support.api import ok
from tests.support.console import Markup
from wallets.models import Subscriber
from wallets.pay_links import pay_url

PASSWORD = "s3cret pass"


class Visitor(Client):
    def __init__(self, tenant, address="127.0.0.1", **options):
        super().__init__(enforce_csrf_checks=True, REMOTE_ADDR=address, **options)
        self.slug = tenant.slug

    def url(self, name, *ids, **query):
        return reverse(f"portal:{name}", args=[self.slug, *ids], query=query)

    def open(self, name, /, *ids, **query):
        return self.get(self.url(name, *ids, **query), follow=True)

    def fill(self, page, /, **fields):
        """Send the first form in a page's main part, with its hidden and prefilled inputs."""
        main = page.text[page.text.index("<main>") :]
        tag = re.search("<form[^>]*>", main)[0]
        action = unescape(found[1]) if (found := re.search('action="(.*?)"', tag)) else ""
        address = urljoin(page.wsgi_request.get_full_path(), action)
        return self.post(address, {**Markup(page).prefilled, **fields}, follow=True)

    def submit(self, name, /, *ids, **fields):
        return self.fill(self.open(name, *ids), **fields)

    def send(self, name, /, *ids, **fields):
        """POST to a page without opening it."""
        token = Markup(self.open("home")).prefilled["csrfmiddlewaretoken"]
        return self.post(
            self.url(name, *ids), {"csrfmiddlewaretoken": token, **fields}, follow=True
        )

    def sign_in(self, username, password=PASSWORD):
        return self.submit("home", username=username, password=password)

    @property
    def is_signed_in(self):
        return "/sign-out/" in self.open("home").text


def signed_in(subscriber, **options):
    visitor = Visitor(subscriber.tenant, **options)
    assert visitor.sign_in(subscriber.username).status_code == 200
    return visitor


def link_of(subscriber):
    """The path of their pay link, as it now is."""
    stored = Subscriber.unscoped.get(id=subscriber.id)
    return urlsplit(pay_url(stored.tenant, stored)).path


def words(page):
    """What a visitor reads."""
    text = Markup(page).text
    return text[text.rindex("}") + 1 :].replace("\N{NO-BREAK SPACE}", " ")


def goes_on_to(page):
    """The address in a page's refresh, if it has one."""
    if address := page.get("Refresh", "").partition("url=")[2]:
        return address
    found = re.search(r'http-equiv="refresh" content="\d+; url=(.*?)"', page.text)
    return found and unescape(found[1])


def owe(world, subscriber, amount):
    """Leave an empty wallet in debt: a deposit is paid out, and then reversed."""
    line = world.deposit(subscriber, amount)
    ok(world.api().do(f"users/{subscriber.id}/withdraw", amount=f"{amount}e-2"))
    ok(world.api().do(f"journal/{line.id}/reversal", allow_debt=True))
