from tests.support.scenes import OWNER


def seed(stage):
    twice = [stage.world.deposit(stage.subscriber, 77, note=stage.text()) for _ in range(2)]
    stage.post("duplicates_dismiss", {"lines": f"{twice[0].id},{twice[1].id}"}, roles=OWNER)
    payment = {"reference": stage.text("s"), "username": stage.subscriber.username, "amount": "5"}
    stage.post("statement_assign", payment, roles=OWNER)
