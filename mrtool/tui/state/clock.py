"""A position in a recording."""

from dataclasses import dataclass

STEPS = 100
_SPEEDS = sorted(digit * 10.0**power for power in range(-3, 7) for digit in (1, 2, 5))
_PLAYING_SECONDS = 5, 30


@dataclass
class Clock:
    length: float
    speed: float = 1
    position: float = 0
    is_playing: bool = True

    @classmethod
    def over(cls, length: float) -> "Clock":
        """At the speed of life, unless that would be too short or too long to watch."""
        shortest, longest = _PLAYING_SECONDS
        wanted = min(max(1, length / longest), length / shortest)
        return cls(length, next((one for one in _SPEEDS if one >= wanted), _SPEEDS[-1]))

    @property
    def fraction(self) -> float:
        return self.position / self.length if self.length else 1

    def pass_time(self, seconds: float) -> None:
        if self.is_playing:
            self.seek(self.position + seconds * self.speed)
            self.is_playing = self.position < self.length

    def seek(self, position: float) -> None:
        self.position = min(max(0, position), self.length)

    def step(self, steps: int) -> None:
        self.is_playing = False
        self.seek(self.position + steps * self.length / STEPS)

    def toggle(self) -> None:
        """At the end, it starts again."""
        self.is_playing = not self.is_playing
        if self.is_playing and self.position >= self.length:
            self.position = 0

    def change_speed(self, by: int) -> None:
        self.speed = _SPEEDS[min(max(0, _SPEEDS.index(self.speed) + by), len(_SPEEDS) - 1)]
