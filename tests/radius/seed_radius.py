from tests.radius.router import body, report
from tests.support.scenes import SELLERS


def seed(stage):
    router = stage.world.api(stage.world.radius)
    for status in ("Interim-Update", "Stop"):
        texts = ["NAS-Identifier", "Calling-Station-Id", "Acct-Terminate-Cause"]
        packet = report(stage.subscriber.username, status, 60, 5, 50, Acct_Session_Id=status)
        packet |= dict.fromkeys(texts, stage.text(status))
        assert router.call("POST", "radius/accounting", body(packet)).status_code == 204
    stage.post("auto_renew", {"auto_renew": "True"}, roles=SELLERS)
