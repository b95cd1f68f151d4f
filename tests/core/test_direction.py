import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.direction import split_runs


@pytest.mark.parametrize(
    ("text", "left_to_right"),
    [
        ("الرقم الضريبي: 300-123-456", ["300-123-456"]),
        ("هاتف +254 (722) 000 111.", ["+254 (722) 000 111"]),
        ("هاتف ٠٧٢٢ ٠٠٠ ١١١", ["٠٧٢٢ ٠٠٠ ١١١"]),
        ("30 يومًا · 50 GiB · 10 / 2.5 Mbit/s", ["30", "50 GiB", "10 / 2.5 Mbit/s"]),
        ("1 مارس 2026 – 5 مارس 2026, 09:30", ["1", "2026", "5", "2026", "09:30"]),
        ("الرصيد \u200f-1,250.00\xa0KES، بنسبة 7.5%", ["-1,250.00\xa0KES", "7.5%"]),
        ("أضيف «_77.amina» (5 أيام)", ["_77.amina", "5"]),
        ("محمد-12 و10/شهر", ["12", "10"]),
        (" · 7 Moi Ave – Acme (K) Ltd. ", ["7 Moi Ave – Acme (K) Ltd."]),
        ("الضريبة (%)", []),
    ],
)
def test_typed_text_and_figures_are_found_whole(text, left_to_right):
    assert [run.text for run in split_runs(text) if run.is_left_to_right] == left_to_right


@given(st.text("مa1٢ .,-/()[·«\n"))
def test_no_character_is_lost_or_repeated(text):
    assert "".join(run.text for run in split_runs(text)) == text
