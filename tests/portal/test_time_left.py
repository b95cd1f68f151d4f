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
    assert span(seconds).replace("\N{NO-BREAK SPACE}", " ") == shown


def test_a_line_never_breaks_between_a_number_and_its_unit():
    assert len(span(30 * DAY + 23 * HOUR).split(" ")) == 2
