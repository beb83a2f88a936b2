"""Millions of delays in little memory."""

from collections import Counter
from typing import NamedTuple

_STEPS_IN_A_MS = 10


class Delays:
    def __init__(self, counts=None):
        self.counts = counts or Counter()

    def __len__(self):
        return self.counts.total()

    def add(self, seconds):
        self.counts[int(seconds * 1000 * _STEPS_IN_A_MS)] += 1

    def percentile(self, share):
        """In milliseconds; None if there are no delays."""
        left = len(self) * share
        for step, count in sorted(self.counts.items()):
            if (left := left - count) <= 0:
                return (step + 1) / _STEPS_IN_A_MS
        return None


class Times(NamedTuple):
    action: Delays
    inbox: Delays
    queue: Delays

    @classmethod
    def empty(cls):
        return cls(Delays(), Delays(), Delays())

    def joined(self, other):
        return Times(*(Delays(mine.counts + theirs.counts) for mine, theirs in zip(self, other, strict=True)))
