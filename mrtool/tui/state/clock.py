"""The position in a recording that is being played."""

from dataclasses import dataclass
from typing import Self

_STEPS = 100
_SPEEDS = sorted(digit * 10.0**power for power in range(-3, 7) for digit in (1, 2, 5))
_MIN_PLAYING_SECONDS = 5
_MAX_PLAYING_SECONDS = 30


@dataclass
class PlaybackClock:
    """`length` and `position` are in the recording's seconds, of which `speed` pass each second."""

    length: float
    speed: float = 1
    position: float = 0
    is_playing: bool = True

    @classmethod
    def for_length(cls, length: float) -> Self:
        """Return a clock that plays in real time, unless that is too short or too long to watch.

        >>> [PlaybackClock.for_length(seconds).speed for seconds in (1, 20, 3000)]
        [0.2, 1.0, 100.0]
        """
        slowest = length / _MAX_PLAYING_SECONDS
        fastest = length / _MIN_PLAYING_SECONDS
        wanted = min(max(1, slowest), fastest)
        return cls(length, next((speed for speed in _SPEEDS if speed >= wanted), _SPEEDS[-1]))

    @property
    def fraction(self) -> float:
        """The share of the recording that has been played."""
        return self.position / self.length if self.length else 1

    def pass_time(self, seconds: float) -> None:
        """Play for some real seconds, unless paused. At the end it pauses."""
        if self.is_playing:
            self.seek(self.position + seconds * self.speed)
            self.is_playing = self.position < self.length

    def seek(self, position: float) -> None:
        """Go to a position, or to the nearer end if it is outside the recording."""
        self.position = min(max(0, position), self.length)

    def step(self, steps: int) -> None:
        """Pause, and move by some hundredths of the recording."""
        self.is_playing = False
        self.seek(self.position + steps * self.length / _STEPS)

    def toggle(self) -> None:
        """Play or pause. At the end, playing starts again."""
        self.is_playing = not self.is_playing
        if self.is_playing and self.position >= self.length:
            self.position = 0

    def change_speed(self, steps: int) -> None:
        """Move up or down the speeds 1, 2, 5, 10 and so on."""
        index = _SPEEDS.index(self.speed) + steps
        self.speed = _SPEEDS[min(max(0, index), len(_SPEEDS) - 1)]
