"""A stand-in for Kannel's `sendsms`, with a page that shows the SMS that it was given."""

from collections import deque

from django.utils.html import format_html, format_html_join

from demo.standins.server import Reply, Request, StandIn

SENDSMS = "/cgi-bin/sendsms"
SHOWN = 30
LOGIN = ("demo", "demo")
ACCEPTED = Reply(202, "0: Accepted for delivery")
PAGE = """<!doctype html><meta name="viewport" content="width=device-width">
<meta http-equiv="refresh" content="2"><title>SMS</title>
<body style="font: 16px/1.6 system-ui; max-width: 32rem; margin: auto; padding: 1rem">
<h1>SMS</h1><p>What the demo has sent since it started. Nothing here reaches a phone.</p>{}"""


class KannelStandIn(StandIn):
    def __init__(self) -> None:
        super().__init__()
        self.sent: deque[tuple[str, str]] = deque()  # each SMS's phone and text

    @property
    def channel_url(self) -> str:
        """What a message channel needs in order to use this stand-in."""
        return self.url.replace("http://", f"kannel://{':'.join(LOGIN)}@") + "?from=DEMO"

    def answer(self, request: Request) -> Reply:
        if request.path != SENDSMS:
            latest = list(self.sent)[-SHOWN:][::-1]
            listed = format_html_join("", "<p><b>{}</b><br><bdi>{}</bdi></p>", latest)
            return Reply(200, format_html(PAGE, listed))
        if (reply := _reply_to_sendsms(request.query)) == ACCEPTED:
            self.sent.append((request.query["to"], request.query.get("text", "")))
        return reply


def _reply_to_sendsms(sms: dict[str, str]) -> Reply:
    """As gw/smsbox.c answers, when Kannel has no sender of its own."""
    if (sms.get("username"), sms.get("password")) != LOGIN:
        return Reply(403, "Authorization failed for sendsms")
    if not sms.get("to"):
        return Reply(400, "Missing receiver number, rejected")
    if not sms.get("from"):
        return Reply(400, "Sender missing and no global set, rejected")
    return ACCEPTED
