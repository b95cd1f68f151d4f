from django.test import Client

from tests.support.console import Markup, Operator, text_of, ui_key, url


def test_a_stale_form_is_refused_inside_the_console_and_leads_back(world):
    ann = world.subscriber()
    address = url("deposit", ann.id, key=ui_key())
    page = Operator(world.cashier, enforce_csrf_checks=True).post(address, {"amount": "5"})

    links = {attributes.get("href") for tag, attributes in Markup(page).tags if tag == "a"}
    assert (page.status_code, "changed nothing" in text_of(page)) == (403, True)
    assert {address, url("subscribers")} <= links
    assert world.balance(ann) == 0


def test_a_stale_sign_in_form_is_refused_without_the_menu(world):
    page = Client(enforce_csrf_checks=True).post(url("login"), {"username": "x"})
    assert (page.status_code, "changed nothing" in text_of(page)) == (403, True)
    assert url("subscribers") not in page.text
