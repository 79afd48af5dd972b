"""What a job's time goes on. Each moment is shared among the attempts that are busy in it.

So one reducer that runs alone for a minute counts as much as a thousand maps that share one.
"""

from collections import defaultdict

from simpy import Environment


class Waits:
    def __init__(self, env: Environment) -> None:
        self._env, self._busy, self._share, self._at = env, 0, 0.0, 0.0
        self.seconds: defaultdict[str, float] = defaultdict(float)

    def begin(self) -> float:
        """A mark to give to `end`."""
        self._advance()
        self._busy += 1
        return self._share

    def end(self, mark: float, cause: str | None) -> None:
        self._advance()
        self._busy -= 1
        if cause:
            self.seconds[cause] += self._share - mark

    def _advance(self) -> None:
        now = self._env.now
        if self._busy:
            self._share += (now - self._at) / self._busy
        self._at = now
