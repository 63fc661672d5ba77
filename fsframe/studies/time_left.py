"""How long a series has left. On a large table that can be an hour, which its user should know early."""

import time
from collections import deque
from collections.abc import Iterator
from statistics import fmean

WORTH_SAYING = 60  # Seconds.
RECENT_STEPS = 3  # Earlier ones may have been replayed from a stored run, in no time.


def paced(steps: range) -> Iterator[tuple[int, str]]:
    """Each step, and a remark to follow its name."""
    recent = deque[float](maxlen=RECENT_STEPS)
    for done, step in enumerate(steps):
        left, started = fmean(recent or [0]) * (len(steps) - done), time.monotonic()
        yield step, f" (about {left / 60:,.0f} min to go)" if left >= WORTH_SAYING else ""
        recent.append(time.monotonic() - started)
