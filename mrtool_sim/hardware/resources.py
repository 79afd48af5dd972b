"""A resource that serves all of its requests at once, each at an equal rate.

Nothing is sliced in time. `served` is how much a request that had always been there would have
had, so a request ends when that reaches a mark which is known as it arrives. Only the earliest
mark needs a timer.
"""

import itertools
import math
from collections.abc import Callable
from heapq import heappop, heappush
from typing import Any, TypeAlias

from simpy import Environment, Event

Demands: TypeAlias = dict["Resource", float]
"""The seconds that each resource would take, if nothing else used it."""

_ORDER = itertools.count()


class Meter:
    """How busy all resources of one kind are, over time."""

    __slots__ = ("area", "at", "kind", "level", "resources")

    def __init__(self, kind: str) -> None:
        self.kind, self.level, self.area, self.at = kind, 0.0, 0.0, 0.0
        self.resources: list[Resource] = []

    def busy_seconds(self, now: float) -> float:
        return self.area + self.level * (now - self.at)


class Resource:
    """`lanes` requests can each have the full rate. `drag(n)` slows all of n down by that share."""

    __slots__ = (
        "_at",
        "_count",
        "_drag",
        "_due",
        "_env",
        "_heap",
        "_lanes",
        "_level",
        "_rate",
        "_served",
        "_timer",
        "busy_seconds",
        "meter",
    )

    def __init__(
        self,
        env: Environment,
        meter: Meter,
        lanes: int = 1,
        drag: Callable[[int], float] | None = None,
    ) -> None:
        self._env, self.meter, self._lanes, self._drag = env, meter, lanes, drag
        self._heap: list[list[Any]] = []
        self._count = 0
        self._served = self._at = self._rate = self._level = self.busy_seconds = 0.0
        self._due = math.inf
        self._timer: Event | None = None
        meter.resources.append(self)

    def add(self, seconds: float, stage: "Stage") -> list[Any]:
        now = self._advance()
        request = [self._served + seconds, next(_ORDER), stage]
        heappush(self._heap, request)
        self._count += 1
        self._retime(now)
        return request

    def cancel(self, request: list[Any]) -> None:
        if request[2] is not None:
            now = self._advance()
            request[2] = None
            self._count -= 1
            self._retime(now)

    def seconds_left(self, request: list[Any]) -> float:
        served = self._served + (self._env.now - self._at) * self._rate
        return 0.0 if request[2] is None else float(request[0] - served)

    def _advance(self) -> float:
        now = self._env.now
        self._served += (now - self._at) * self._rate
        self.busy_seconds += (now - self._at) * self._level
        self._at = now
        return now

    def _retime(self, now: float) -> None:
        count, lanes, heap, meter = self._count, self._lanes, self._heap, self.meter
        level = 1.0 if count >= lanes else count / lanes
        if level != self._level:
            meter.area += meter.level * (now - meter.at)
            meter.level += level - self._level
            meter.at, self._level = now, level
        if not count:
            heap.clear()
            self._served = self._rate = 0.0
            return
        rate = lanes / count if count > lanes else 1.0
        self._rate = rate = rate / (1 + self._drag(count)) if self._drag else rate
        while heap[0][2] is None:
            heappop(heap)
        wait = (heap[0][0] - self._served) / rate
        if now + wait < self._due:  # a timer that is too early only sets another
            self._due, self._timer = now + wait, self._env.timeout(wait if wait > 0 else 0)
            self._timer.callbacks.append(self._wake)

    def _wake(self, timer: Event) -> None:
        if timer is self._timer:
            self._due, now, heap = math.inf, self._advance(), self._heap
            # What is left below the resolution of the clock would never be served.
            reach = self._served * (1 + 1e-13) + self._rate * (1e-9 + now * 1e-13)
            while heap and heap[0][0] <= reach:
                request = heappop(heap)
                if stage := request[2]:
                    request[2] = None
                    self._count -= 1
                    stage.finish_part(self.meter.kind)
            self._retime(now)


class Stage:
    """Work on several resources at once, and a plain delay. It ends when all of them have.

    The value of `done` is the kind of what ended last, which is what the stage waited for.
    """

    __slots__ = ("_delay", "_env", "_open", "_requests", "_started", "done")

    def __init__(
        self,
        env: Environment,
        demands: Demands,
        delay: float = 0,
        cause: str = "",
        scale: float = 1,
    ) -> None:
        self._env, self._started, self._delay, self.done = env, env.now, delay * scale, env.event()
        self._requests = [
            (resource, resource.add(seconds * scale, self), seconds * scale)
            for resource, seconds in demands.items()
            if seconds * scale > 0
        ]
        self._open = len(self._requests)
        if self._delay or not self._open:
            self._open += 1
            env.timeout(self._delay).callbacks.append(lambda _: self.finish_part(cause))

    def finish_part(self, kind: str) -> None:
        self._open -= 1
        if not self._open:
            self.done.succeed(kind)

    def cancel(self) -> None:
        for resource, request, _ in self._requests:
            resource.cancel(request)

    def progress(self) -> float:
        """That of the part which is furthest behind."""
        shares = [
            1 - one.seconds_left(request) / seconds for one, request, seconds in self._requests
        ]
        return min(1, *shares, (self._env.now - self._started) / self._delay if self._delay else 1)
