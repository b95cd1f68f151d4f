import json
from datetime import timedelta
from io import StringIO

import pytest
from axes.models import AccessAttempt
from django.core.management import CommandError, call_command
from django.db.models import F

from tenants.models import AuditEntry
from tests.support.console import Operator, text_of
from tests.support.world import World
from xradius.signin import totp


def wait(minutes):
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=minutes))


def reset(world, *arguments):
    printed = StringIO()
    call_command("reset_password", *arguments, "--json", tenant=world.tenant.slug, stdout=printed)
    return json.loads(printed.getvalue())


def test_five_wrong_guesses_lock_even_the_right_password_out(world, visitor):
    assert visitor.guess(6) == [400, 400, 400, 400, 429, 429]
    assert "Wait 15 minutes" in text_of(visitor.sign_in())
    assert not visitor.is_in()
    assert AuditEntry.of(world.tenant).filter(action="manager.locked_out").count() == 1


def test_a_name_that_does_not_exist_locks_in_the_same_way(visitor):
    assert visitor.guess(5, username="nobody") == [400, 400, 400, 400, 429]


def test_another_spelling_address_or_browser_earns_no_more_guesses(world, visit):
    for n, username in enumerate(["josé", "JOSÉ", " José", "Jose\u0301", "Ｊosé"]):
        browser = visit()
        browser.defaults.update(REMOTE_ADDR=f"192.0.2.{n}", HTTP_USER_AGENT=f"browser {n}")
        browser.guess(1, username=username, tenant=world.tenant.slug.title() + " " * n)
    assert visit().sign_in().status_code == 429


def test_colleagues_and_namesakes_at_the_same_address_are_not_locked_out(world, visit, visitor):
    visitor.guess(5)
    colleague = world.manager("cashier", password=visitor.password)
    namesake = World().manager("cashier", username="José", password=visitor.password)
    assert [visit(other).sign_in().status_code for other in (colleague, namesake)] == [302, 302]


def test_a_stranger_cannot_lock_a_manager_out_of_their_usual_browser(visit, visitor):
    visitor.sign_in()
    stranger = visit()
    stranger.guess(5)
    assert visitor.sign_in().status_code == 302
    assert stranger.sign_in().status_code == 429
    assert visitor.guess(5)[-1] == 429


def test_a_browser_known_to_one_manager_is_a_stranger_to_another(world, visit, visitor):
    colleague = visit(world.manager("cashier", password=visitor.password))
    colleague.sign_in()
    visitor.sign_in()
    own, wanted = (
        next(n for n in b.cookies if n.startswith("browser_")) for b in (colleague, visitor)
    )
    visit().guess(5)
    forger = visit()
    forger.cookies[wanted] = colleague.cookies[own].value
    assert forger.sign_in().status_code == 429


def test_a_lock_out_ends_after_15_minutes_however_often_it_is_tried(visitor):
    visitor.guess(5)
    wait(14)
    assert visitor.guess(1) == [429]
    wait(2)
    assert visitor.sign_in().status_code == 302


def test_signing_in_forgives_earlier_slips(visit):
    for _ in range(2):
        browser = visit()
        browser.guess(4)
        assert browser.sign_in().status_code == 302


def test_nothing_that_was_typed_is_stored_or_logged(visitor, caplog):
    visitor.guess(1, username="typed-secret", password="typed-secret", otp_token="typed-secret")
    kept = list(AccessAttempt.objects.values())
    assert kept
    assert "typed-secret" not in f"{kept} {caplog.text}"


def test_an_owner_lets_a_manager_back_in_who_lost_their_phone(world, cashier, visitor, code_of):
    secret = "A" * 32
    totp.enrol(world.actor(cashier), cashier, secret=secret, code=code_of(secret))
    visitor.guess(5)
    Operator(world.owner).submit("manager_unlock", cashier.id, remove_totp="on")
    assert visitor.sign_in().status_code == 302


def test_an_owners_session_alone_cannot_turn_off_their_own_second_step(world, code_of):
    secret = "A" * 32
    totp.enrol(world.actor(), world.owner, secret=secret, code=code_of(secret))
    Operator(world.owner).submit("manager_unlock", world.owner.id, remove_totp="on")
    assert totp.is_enrolled(world.owner)


def test_the_command_resets_a_password_lifts_the_lock_out_and_ends_sessions(world, visit, visitor):
    visitor.sign_in()
    visit().guess(5)
    password = reset(world, "JOSÉ")["password"]
    assert not visitor.is_in()
    assert visit().sign_in().status_code == 400
    assert visit().sign_in(password=password).status_code == 302
    assert password not in str(list(AuditEntry.of(world.tenant).values()))


def test_the_command_keeps_the_second_step_unless_told(world, cashier, code_of):
    secret = "A" * 32
    totp.enrol(world.actor(cashier), cashier, secret=secret, code=code_of(secret))
    assert reset(world, "josé")["totp"] is True
    assert reset(world, "josé", "--remove-totp")["totp"] is False


def test_the_command_says_why_it_cannot_help(world):
    disabled = world.manager("cashier", enabled=False)
    reasons = {
        "nobody": "no manager",
        world.gateway.username: "token",
        disabled.username: "disabled",
    }
    for username, reason in reasons.items():
        with pytest.raises(CommandError, match=reason) as refused:
            reset(world, username)
        assert refused.value.returncode == 2


def from_address(browser, address):
    browser.defaults.update(REMOTE_ADDR=address)
    return browser


@pytest.mark.parametrize("network", ["192.0.2.1", "2001:db8::{:x}"])
def test_guessing_across_many_names_stops_the_guesser_and_nobody_else(visit, network):
    usual = from_address(visit(), network.format(999))
    usual.sign_in()

    guesses = [
        from_address(visit(), network.format(n)).guess(1, username=f"name{n}")[0] for n in range(22)
    ]

    assert guesses == [400] * 20 + [429] * 2
    assert "from your address" in text_of(from_address(visit(), network.format(1)).sign_in())
    assert usual.sign_in().status_code == 302
    assert from_address(visit(), "198.51.100.1").sign_in().status_code == 302


def test_sign_ins_that_succeed_use_up_nothing(visit):
    assert {visit().sign_in().status_code for _ in range(21)} == {302}


def test_a_new_password_from_an_owner_lifts_the_lock_out(world, cashier, visitor):
    visitor.guess(5)
    Operator(world.owner).submit("manager_edit", cashier.id, password="a brand new one")
    assert visitor.sign_in(password="a brand new one").status_code == 302


def test_a_managers_page_and_the_list_show_a_lock_out_while_it_lasts(world, cashier, visitor):
    def is_shown():
        pages = [Operator(world.owner).open(*at) for at in (["manager", cashier.id], ["managers"])]
        return ["Locked out" in text_of(page) for page in pages]

    visitor.guess(4)
    assert is_shown() == [False, False]
    visitor.guess(1)
    assert is_shown() == [True, True]
    wait(16)
    assert is_shown() == [False, False]
