"""What each SMS gateway answers, as a status and a body. Each names its source."""


def africas_talking(code, status):
    """The shape is that of test/mocks.js in AfricasTalkingLtd/africastalking-node.js.

    The codes and their names are from the maker's reference for sending bulk SMS.
    """
    recipient = {"statusCode": code, "number": "+254722000111", "status": status}
    summary = "Sent to 1/1 Total Cost: KES 0.8000" if code < 400 else "Sent to 0/1 Total Cost: 0"
    return 201, {"SMSMessageData": {"Message": summary, "Recipients": [recipient]}}


# These two are not in the maker's samples. Several of its users have published the same replies.
AFRICAS_TALKING_BAD_SENDER = (
    201,
    {"SMSMessageData": {"Message": "InvalidSenderId", "Recipients": []}},
)
AFRICAS_TALKING_BAD_KEY = 401, "The supplied authentication is invalid"


def vonage(*parts):
    """The shape is that of sms/tests/data/ in Vonage/vonage-python-sdk.

    The codes and their names are from developer.vonage.com/en/api-errors/sms.
    """
    listed = [{"status": code} | ({"error-text": text} if text else {}) for code, text in parts]
    return 200, {"message-count": str(len(parts)), "messages": listed}


def twilio(status, code):
    """The shape is from twilio.com/docs/usage/twilios-response, and the codes from its errors."""
    more_info = f"https://www.twilio.com/docs/errors/{code}"
    return status, {"code": code, "message": "...", "more_info": more_info, "status": status}


# The fields are those of `MessageInstance` in twilio-python.
TWILIO_QUEUED = 201, {"sid": "SM" + "a" * 32, "status": "queued", "error_code": None}

# From docs.plivo.com/docs/messaging/api/response.
PLIVO_QUEUED = 202, {"api_id": "db34", "message": "message(s) queued", "message_uuid": ["db3c"]}
PLIVO_BAD_LOGIN = 401, {"api_id": "97ce", "error": "authentication_failed"}
PLIVO_TOO_FAST = 429, {"api_id": "97ce", "error": "rate_limit_exceeded"}


def telnyx(status, code, title):
    """The codes and their titles are from developers.telnyx.com/api/errors."""
    return status, {"errors": [{"code": code, "title": title}]}


# The fields are those of `MessageSendResponse` in telnyx-python.
TELNYX_QUEUED = 200, {"data": {"id": "4038", "to": [{"status": "queued"}]}}

# From gw/smsbox.c in Kannel's source.
KANNEL_ACCEPTED = 202, "0: Accepted for delivery"
KANNEL_QUEUED = 202, "3: Queued for later delivery"
KANNEL_BAD_LOGIN = 403, "Authorization failed for sendsms"
KANNEL_NO_ROUTE = 403, "Not routable. Do not try again."
KANNEL_NO_SENDER = 400, "Sender missing and no global set, rejected"
KANNEL_BUSY = 503, "Temporal failure, try again later."
