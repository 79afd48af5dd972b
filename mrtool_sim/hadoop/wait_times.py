"""What a job's time is spent on. Each moment is divided among the attempts that are busy in it.

So one reducer that runs alone for a minute counts as much as a thousand maps that share one.
"""

from collections import defaultdict

from simpy import Environment

# These are the causes of a wait, besides the kinds of resource.
START_UP = "start-up"
HEARTBEATS = "heartbeats"
COPIERS = "copiers"
MEASURED_TIME = "measured time"


class WaitTimes:
    """This adds up one job's `seconds` by cause. A wait's cause is known only when it ends."""

    def __init__(self, env: Environment) -> None:
        self._env = env
        self._waiting = 0
        self._updated_at = 0.0
        # An attempt that had been waiting from the start would have been charged this much.
        self._seconds_per_attempt = 0.0
        self.seconds: defaultdict[str, float] = defaultdict(float)

    def begin(self) -> float:
        """Start a wait, and return a mark to give to `end`."""
        self._advance()
        self._waiting += 1
        return self._seconds_per_attempt

    def end(self, mark: float, cause: str | None) -> None:
        """End a wait, and charge its share of the time to a cause, if it has one."""
        self._advance()
        self._waiting -= 1
        if cause:
            self.seconds[cause] += self._seconds_per_attempt - mark

    def _advance(self) -> None:
        now = self._env.now
        if self._waiting:
            self._seconds_per_attempt += (now - self._updated_at) / self._waiting
        self._updated_at = now
