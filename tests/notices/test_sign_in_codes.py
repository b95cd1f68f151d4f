import logging
from datetime import timedelta

from django.core import serializers

from backups.contents import backed_up_models, tenant_rows
from core import clock
from notices.models import CodeToSend
from notices.sending import MessageCourier
from notices.sign_in_codes import send_sign_in_code
from notices.tasks import delete_expired_codes, release_held_messages
from tests.notices.support import NOON, PHONE, messages
from tests.support.api import ok

CODE = "73918264"
LASTS = timedelta(minutes=10)


def ask(world, person, code=CODE):
    return send_sign_in_code(world.tenant, person, code, expires_at=clock.now() + LASTS)


def test_a_code_is_sent_at_night_and_can_be_read_nowhere_else(world, sms, run_worker, caplog):
    caplog.set_level(logging.DEBUG)
    person, night = world.subscriber(phone=PHONE, reminders=False), NOON + timedelta(hours=12)
    with clock.fixed_at(night):
        assert ask(world, person)
        waiting = world.api().results("messages")
    run_worker(night)

    assert [CODE in text for text in sms.texts] == [True]
    assert messages(world) == [("sign_in_code", "sent")]
    backed_up = [row for model in backed_up_models() for row in tenant_rows(model, world.tenant)]
    seen = [waiting, world.api().results("messages"), serializers.serialize("python", backed_up)]
    assert CODE not in f"{seen}{caplog.text}"


def test_a_code_goes_ahead_of_what_was_waiting(world, sms):
    person = world.subscriber(5_00, phone=PHONE)
    with clock.fixed_at(NOON + timedelta(hours=1)):
        ask(world, person)
        courier = MessageCourier()
        (first,) = courier.lease(courier.due_destinations()[0], 1)
        courier.close()
    assert first.event == "sign_in_code"


def test_a_code_that_met_a_busy_gateway_is_first_again(world, sms, run_worker):
    person = world.subscriber(phone=PHONE)
    sms.will(503)
    ask(world, person)
    run_worker()
    world.deposit(person, 5_00)
    with clock.fixed_at(NOON + timedelta(minutes=1)):
        release_held_messages()
        courier = MessageCourier()
        (first,) = courier.lease(courier.due_destinations()[0], 1)
        courier.close()
    assert (first.event, first.failures) == ("sign_in_code", 1)


def test_a_code_that_has_expired_is_not_sent_and_is_deleted(world, sms, run_worker):
    ask(world, world.subscriber(phone=PHONE))
    run_worker(NOON + LASTS)
    with clock.fixed_at(NOON + LASTS):
        delete_expired_codes()
    assert (sms.texts, messages(world)) == ([], [("sign_in_code", "dropped")])
    assert not CodeToSend.of(world.tenant).exists()


def test_a_newer_code_takes_the_place_of_one_that_has_not_left(world, sms, run_worker):
    person = world.subscriber(phone=PHONE)
    ask(world, person, "11111111")
    ask(world, person)
    run_worker()
    assert [CODE in text for text in sms.texts] == [True]


def test_a_code_does_not_follow_a_change_of_phone(world, sms, run_worker):
    person = world.subscriber(phone=PHONE)
    ask(world, person)
    ok(world.api().patch(f"users/{person.id}", phone="0722999888"))
    run_worker()
    assert (sms.texts, messages(world)) == ([], [("sign_in_code", "dropped")])


def test_someone_who_cannot_be_reached_gets_no_code(world, sms):
    assert not ask(world, world.subscriber())
    assert messages(world) == []
