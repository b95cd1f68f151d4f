import pytest

from portal.templatetags.portal import span

MINUTE, HOUR, DAY = 60, 3600, 86400


@pytest.mark.parametrize(
    ("seconds", "shown"),
    [
        (2 * DAY + 13 * HOUR, "2 days 13 hours"),
        (2 * HOUR + 31 * MINUTE + 59, "2 hours 31 minutes"),
        (30 * DAY, "30 days"),
        (47 * HOUR, "47 hours"),
        (110, "1 minute"),
    ],
)
def test_time_left_is_never_more_than_they_have(seconds, shown):
    assert span(seconds) == shown
