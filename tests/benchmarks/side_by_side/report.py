"""The side-by-side tables. Every figure is the median over the rounds."""

from statistics import median
from typing import NamedTuple

from benchmarks.rig.sites import MODES
from benchmarks.rig.tables import figure, print_table

TIMES = "\N{MULTIPLICATION SIGN}"


class Row(NamedTuple):
    title: str
    unit: str
    target: float  # how many times better than the best peer
    least: float

    def advantage(self, ours, theirs):
        return ours / theirs if self.unit == "/s" else theirs / ours


ROWS = {
    "claim": Row("claim", "/s", 2, 1),
    "complete": Row("complete", "/s", 2, 1),
    "inbox": Row("inbox of 50 tasks", "/s", 2, 1.3),
    "fanout": Row("one change, sent to last delivery", " ms", 5, 3),
    "burst": Row("deliveries in a burst", "/s", 8, 4),
    "memory": Row("memory after that burst", " MiB", 4, 2),
    "timers": Row("timers due at once", "/s", 20, 10),
    "lifecycle": Row("create, claim, complete", "/s", 8, 4),
}


def _median(values):
    known = [value for value in values if value is not None]
    return median(known) if known else None


def _ratios(row, sides):
    values = {side: median(result.value for result in rounds) for side, rounds in sides.items()}
    ours = [side for side in values if side.partition(":")[0] in MODES]
    peer = max(values.keys() - ours, key=lambda side: row.advantage(values[side], 1), default=None)
    for side in ours if peer else ():
        ratio = row.advantage(values[side], values[peer])
        verdict = (
            "meets target" if ratio >= row.target else "above least" if ratio >= row.least else "BELOW LEAST"
        )
        yield [
            *(row.title, side, figure(values[side]) + row.unit, peer, figure(values[peer]) + row.unit),
            *(figure(ratio) + TIMES, f"{row.target}{TIMES}", f"{row.least}{TIMES}", verdict),
        ]


def _details(row, side, rounds):
    values, p50s, p99s, cpus, memories = zip(*rounds, strict=True)
    cpu = ", ".join(f"{group} {median(each[group] for each in cpus):.3g}" for group in cpus[0])
    spread = f"{figure(min(values))} to {figure(max(values))}"
    value = figure(median(values)) + row.unit
    return [row.title, side, value, spread, _median(p50s), _median(p99s), cpu, median(memories)]


def print_report(results):
    """`results[row][side]` is a `Result` for each round."""
    measured = [(row, results[name]) for name, row in ROWS.items() if name in results]
    if ratios := [line for row, sides in measured for line in _ratios(row, sides)]:
        print_table(
            ["Work", "Casework", "Result", "Best peer", "Result", "Ratio", "Target", "Least", ""], ratios
        )
    print_table(
        ["Work", "Side", "Median", "Range", "p50 ms", "p99 ms", "CPU ms for each", "Memory MiB"],
        [_details(row, side, rounds) for row, sides in measured for side, rounds in sides.items()],
    )
