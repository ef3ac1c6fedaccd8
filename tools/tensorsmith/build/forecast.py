"""Estimates the time that Bazel still needs, from how fast its actions have been finishing."""

from bisect import bisect_right
from dataclasses import dataclass, field

FIRST_SECONDS = 120  # before then, links and cached results race by, and the total still grows
SKIPPED = 0.25  # the share of the time so far that is not counted, for the same reason


@dataclass
class Forecast:
    _samples: list[tuple[float, int]] = field(default_factory=list)  # seconds, and actions done

    def seconds_left(self, now: float, done: int, total: int) -> float | None:
        """Takes a report of Bazel's. None while there is too little to go by."""
        if self._samples and done < self._samples[-1][1]:
            self._samples.clear()  # Bazel has started again
        self._samples.append((now, done))
        start = self._samples[0][0]
        since = start + (now - start) * SKIPPED
        then, done_then = self._samples[bisect_right(self._samples, (since, done)) - 1]
        if now - start < FIRST_SECONDS or done == done_then:
            return None
        return (total - done) * (now - then) / (done - done_then)


def roughly(seconds: float) -> str:
    minutes = max(1, round(seconds / 60))
    if minutes < 60:
        return f"about {minutes} min"
    hours, tens = divmod(round(minutes / 10), 6)
    return f"about {hours} h" + (f" {tens}0 min" if tens else "")
