from datetime import timedelta

import pytest

from casework.deadlines.durations import in_words, is_whole_days, nominal, parse_duration
from casework.errors import ErrorCode, Refusal


@pytest.mark.parametrize(
    ("text", "length", "whole_days", "words"),
    [
        ("P30D", timedelta(30), True, "30 days"),
        (" pt72h ", timedelta(3), False, "72 hours"),
        ("P1W", timedelta(7), True, "1 week"),
        ("P1Y", timedelta(365), True, "1 year"),
        ("P1DT12H30M", timedelta(1, hours=12.5), False, "1 day, 12 hours and 30 minutes"),
        ("P2DT0S", timedelta(2), True, "2 days"),
        ("PT1,5H", timedelta(minutes=90), False, "1.5 hours"),
        ("PT0.25S", timedelta(milliseconds=250), False, "0.25 seconds"),
    ],
)
def test_a_duration_is_read(text, length, whole_days, words):
    duration = parse_duration(text)
    assert (nominal(duration), is_whole_days(duration), in_words(duration)) == (length, whole_days, words)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *[
            (text, "ISO 8601")
            for text in ("", "P", "PT", "P1DT", "30 days", "P4H", "P1.5D", "P٣D", "P" * 9999)
        ],
        *[(text, "longer than zero") for text in ("P0D", "PT0S", "-P1D", "P-1D", "PT0.0000001S")],
        *[(text, "too long") for text in ("P11Y", "P100000D", f"PT{'9' * 50}H", f"P{'9' * 50}Y")],
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_duration_is_refused_with_its_field(text, cause):
    with pytest.raises(Refusal, match=cause) as refusal:
        parse_duration(text, "timeout")
    assert (refusal.value.code, refusal.value.field) == (ErrorCode.INVALID_INPUT, "timeout")
