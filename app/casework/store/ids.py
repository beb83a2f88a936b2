"""New ids."""

from secrets import token_hex
from time import time_ns

_last = 0


def new_id() -> str:
    """A version 7 UUID. Those from one process rise strictly, so ties on time keep their order."""
    global _last
    _last = max(_last + 1, time_ns() // 1_000_000 << 12)
    time, noise = f"{_last:015x}", token_hex(8)
    return f"{time[:8]}-{time[8:12]}-7{time[12:]}-8{noise[:3]}-{noise[3:15]}"
