"""What a business-clock deadline costs to compute. Run: python tests/benchmarks/business_days.py"""

from datetime import UTC, datetime, timedelta
from statistics import median
from time import perf_counter

from casework.deadlines.calendar import ClockKind
from casework.deadlines.durations import parse_duration
from casework.policy import built_in_policy

TARGET_MICROSECONDS = 200
# A different start each time, spread over two years.
STARTS = [datetime(2026, 1, 1, tzinfo=UTC) + n * timedelta(minutes=211) for n in range(5000)]


def microseconds_each(text, starts):
    calendar, duration = built_in_policy().calendar, parse_duration(text)
    began = perf_counter()
    for start in starts:
        calendar.add(start, duration, ClockKind.BUSINESS)
    return (perf_counter() - began) / len(starts) * 1e6


def main():
    print(f"first use of a year (builds its table): {microseconds_each('P90D', STARTS[:1]):.0f} µs")
    costs = {
        text: median(microseconds_each(text, STARTS) for _ in range(7))
        for text in ("P90D", "PT720H", "PT72H")
    }
    for text, cost in costs.items():
        print(f"{text} on the business clock: {cost:.1f} µs (target: under {TARGET_MICROSECONDS})")
    return int(max(costs.values()) >= TARGET_MICROSECONDS)


if __name__ == "__main__":
    raise SystemExit(main())
