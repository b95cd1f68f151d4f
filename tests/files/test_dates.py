from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

from core.errors import Invalid
from files.reading.dates import DateReader
from files.reading.errors import BadCell

LAGOS = ZoneInfo("Africa/Lagos")


def starts(*cells, order="", **beside):
    reader = DateReader(enumerate(cells, start=2), LAGOS, order)
    periods = [reader.read(cell, **beside) for cell in cells]
    return [f"{period.start.astimezone(LAGOS):%F %R}" for period in periods]


@pytest.mark.parametrize(
    "cell",
    [
        *("2025-08-21", "2025/8/21", "21/08/2025", "8/21/2025", "21.08.25", "20250821", "45890"),
        *("21 Aug 2025", "21-AUG-25", "August 21st, 2025", "aug/21/2025", "21 août 2025"),
        "Thursday, 21 August 2025",
    ],
)
def test_day_is_read_as_people_write_it(cell):
    assert starts(cell) == ["2025-08-21 00:00"]


@pytest.mark.parametrize(
    "cell",
    [
        *("2025-08-21 18:00", "21/08/2025 6:00:00 PM", "2025-08-21T17:00:00.000Z", "45890.75"),
        *("2025-08-21T20:00:00+03:00", "2025-08-21 17:00:00 UTC", "Aug 21, 2025, 6:00 p.m."),
        *("20250821180000", "1755795600", "2025-08-21 10:00 PDT", "2025-08-21 13:00 -0400"),
    ],
)
def test_time_is_the_tenants_unless_it_names_a_zone(cell):
    assert starts(cell) == ["2025-08-21 18:00"]


def test_time_and_zone_may_come_from_other_columns():
    assert starts("2025-08-21", clock="23:30", zone="UTC") == ["2025-08-22 00:30"]
    assert starts("2025-08-21", clock="12:05 AM") == ["2025-08-21 00:05"]


@pytest.mark.parametrize(
    "cell",
    [
        *("soon", "31/02/2025", "2025-13-01", "9999-12-31", "30", "21 Foo 2025", "21/08"),
        *("2025-08-21 25:00", "2025-08-21 10:00 XYZ", "2025-08-21 10:00 +99:00", "1" * 5000),
    ],
    ids=lambda cell: cell[:25],
)
def test_what_is_not_a_date_is_refused(cell):
    with pytest.raises(BadCell):
        starts(cell)


def test_one_cell_settles_the_order_for_the_whole_column():
    assert starts("02/06/2025", "13/06/2025")[0] == "2025-06-02 00:00"
    assert starts("02/06/2025", "06/13/2025")[0] == "2025-02-06 00:00"


@pytest.mark.parametrize("cells", [("06/06/2025", "02/06/2025"), ("13/06/2025", "06/13/2025")])
def test_order_that_cannot_be_told_is_never_guessed(cells):
    with pytest.raises(Invalid, match=r"(?i)line 3 .*day and month.*--date-order"):
        starts(*cells)


def test_option_settles_the_order_and_leaves_iso_dates_alone():
    assert starts("02/06/2025", "2025-02-06", order="dmy") == [
        "2025-06-02 00:00",
        "2025-02-06 00:00",
    ]


def test_bare_date_lasts_as_long_as_the_tenants_day():
    period = DateReader([], ZoneInfo("Europe/Berlin"), "").read("2025-03-30")
    assert period.end - period.start == timedelta(hours=23)


@pytest.mark.parametrize(
    "cell",
    [
        *("21 Agosti 2025", "21 Ağu 2025", "21 sierpień 2025", "21 августа 2025 г.", "21082025"),
        *("21 de agosto de 2025", "٢١ أغسطس ٢٠٢٥", "21 آب 2025", "21 अगस्त 2025", "21-Agu-25"),
        *("2025年8月21日", "jeu. 21 août 2025", "Alhamisi, 21 Agosti 2025", "2025. augusztus 21."),
    ],
)
def test_month_is_read_by_its_name_in_any_language(cell):
    assert starts(cell) == ["2025-08-21 00:00"]


@pytest.mark.parametrize("cell", ["21.08.2025 18.00.00", "21/08/2025 18h00", "21/08/2025 à 18:00"])
def test_time_is_read_as_other_countries_write_it(cell):
    assert starts(cell) == ["2025-08-21 18:00"]


def test_month_name_that_two_languages_use_differently_is_settled_by_the_column_or_asked_about():
    assert starts("3 listopada 2025", "3 grudnia 2025")[0] == "2025-11-03 00:00"
    with pytest.raises(Invalid, match=r"Croatian.*--month-language"):
        starts("3 listopada 2025")
    reader = DateReader([(2, "3 listopada 2025")], LAGOS, "", language="hr")
    assert reader.read("3 listopada 2025").start.month == 10
