"""Processor sharing: a resource serves all of its requests at once, each at an equal rate.

Time is not sliced. A resource keeps a virtual time, which is how much service a request would have
had if it had always been there. A request ends when the virtual time reaches a mark that is known
as it arrives, so only the earliest mark needs a timer.

Here two requests share one core. Each runs at half speed until the shorter has ended:

>>> env = Environment()
>>> core = Resource(env, Meter("cpu"))
>>> short, long = Stage(env, {core: 1}), Stage(env, {core: 3})
>>> env.run(short.done), env.now
('cpu', 2.0)
>>> env.run(long.done), env.now
('cpu', 4.0)
"""

import itertools
import math
from collections.abc import Callable
from heapq import heappop, heappush
from typing import Any, TypeAlias

from simpy import Environment, Event

Demands: TypeAlias = dict["Resource", float]
"""These are the seconds that some work would take on each resource, if nothing else used it."""

_Request: TypeAlias = list[Any]
"""A request is its finish mark, a number that breaks ties, and its stage, or None once it is over.

It is a list because a heap compares lists quickly, and this is the simulator's hottest code.
"""
_MARK = 0
_STAGE = 2
_ARRIVAL_ORDER = itertools.count()


class Meter:
    """A meter adds up how busy all resources of one kind are, over time."""

    __slots__ = ("busy_resources", "kind", "past_busy_seconds", "resources", "updated_at")

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.resources: list[Resource] = []
        self.busy_resources = 0.0
        """This is the sum of the resources' utilizations, and has held since `updated_at`."""
        self.updated_at = 0.0
        self.past_busy_seconds = 0.0

    def busy_seconds(self, now: float) -> float:
        """Return the total time for which the resources have been busy."""
        return self.past_busy_seconds + self.busy_resources * (now - self.updated_at)


class Resource:
    """A resource is a processor, a host's disks, or one direction of a link.

    Up to `servers` requests each get the full rate, and more than that share it. With n requests,
    all take longer by the share `slowdown(n)`.
    """

    __slots__ = (
        "_active_requests",
        "_env",
        "_heap",
        "_rate",
        "_servers",
        "_slowdown",
        "_timer",
        "_timer_due",
        "_updated_at",
        "_utilization",
        "_virtual_time",
        "busy_seconds",
        "meter",
    )

    def __init__(
        self,
        env: Environment,
        meter: Meter,
        servers: int = 1,
        slowdown: Callable[[int], float] | None = None,
    ) -> None:
        self._env = env
        self._servers = servers
        self._slowdown = slowdown
        self._heap: list[_Request] = []  # Cancelled requests stay until they reach the top.
        self._active_requests = 0
        self._virtual_time = 0.0
        self._rate = 0.0  # The virtual time gains this much in a second.
        self._utilization = 0.0
        self._updated_at = 0.0
        self._timer: Event | None = None
        self._timer_due = math.inf
        self.busy_seconds = 0.0
        self.meter = meter
        meter.resources.append(self)

    def request(self, seconds: float, stage: "Stage") -> _Request:
        """Start work that would take `seconds` alone. The stage is told when it is done."""
        now = self._advance()
        request = [self._virtual_time + seconds, next(_ARRIVAL_ORDER), stage]
        heappush(self._heap, request)
        self._active_requests += 1
        self._reschedule(now)
        return request

    def cancel(self, request: _Request) -> None:
        """Withdraw a request, unless it is over."""
        if request[_STAGE] is not None:
            now = self._advance()
            request[_STAGE] = None
            self._active_requests -= 1
            self._reschedule(now)

    def seconds_left(self, request: _Request) -> float:
        """Return how long the rest of a request would take alone."""
        if request[_STAGE] is None:
            return 0.0
        virtual_time = self._virtual_time + (self._env.now - self._updated_at) * self._rate
        return float(request[_MARK] - virtual_time)

    def _advance(self) -> float:
        """Bring the virtual time and the busy time up to the present, and return the present."""
        now = self._env.now
        elapsed = now - self._updated_at
        self._virtual_time += elapsed * self._rate
        self.busy_seconds += elapsed * self._utilization
        self._updated_at = now
        return now

    def _reschedule(self, now: float) -> None:
        """Set the utilization, the rate and the timer, after the requests have changed."""
        requests = self._active_requests
        servers = self._servers
        heap = self._heap

        utilization = 1.0 if requests >= servers else requests / servers
        if utilization != self._utilization:
            meter = self.meter  # It is updated in line here, to save a call for every request.
            meter.past_busy_seconds += meter.busy_resources * (now - meter.updated_at)
            meter.busy_resources += utilization - self._utilization
            meter.updated_at = now
            self._utilization = utilization
        if requests == 0:
            heap.clear()
            self._virtual_time = 0.0
            self._rate = 0.0
            return

        rate = servers / requests if requests > servers else 1.0
        if self._slowdown is not None:
            rate /= 1 + self._slowdown(requests)
        self._rate = rate

        while heap[0][_STAGE] is None:
            heappop(heap)
        wait = (heap[0][_MARK] - self._virtual_time) / rate
        # A timer that is now too early is left alone: when it fires, it only sets another.
        if now + wait < self._timer_due:
            self._timer_due = now + wait
            self._timer = self._env.timeout(wait if wait > 0 else 0)
            self._timer.callbacks.append(self._on_timer)

    def _on_timer(self, timer: Event) -> None:
        if timer is not self._timer:  # An earlier timer has replaced it.
            return
        self._timer_due = math.inf
        now = self._advance()
        heap = self._heap
        # A remainder below the resolution of the clock would never be served, so it counts as done.
        reached = self._virtual_time * (1 + 1e-13) + self._rate * (1e-9 + now * 1e-13)
        while heap and heap[0][_MARK] <= reached:
            request = heappop(heap)
            stage = request[_STAGE]
            if stage is not None:
                request[_STAGE] = None
                self._active_requests -= 1
                stage.finish_part(self.meter.kind)
        self._reschedule(now)


class Stage:
    """A stage is work on several resources at once, beside a plain delay. It ends when all have.

    The value of the event `done` says what the stage waited for: the kind of the resource that
    ended last, or `delay_cause`. All demands, and the delay, are multiplied by `scale`.
    """

    __slots__ = ("_delay", "_env", "_requests", "_started", "_unfinished_parts", "done")

    def __init__(
        self,
        env: Environment,
        demands: Demands,
        delay: float = 0,
        delay_cause: str = "",
        scale: float = 1,
    ) -> None:
        self._env = env
        self._started = env.now
        self._delay = delay * scale
        self.done = env.event()
        self._requests: list[tuple[Resource, _Request, float]] = []
        for resource, demand in demands.items():
            seconds = demand * scale
            if seconds > 0:
                self._requests.append((resource, resource.request(seconds, self), seconds))
        self._unfinished_parts = len(self._requests)
        # A stage with nothing to do still needs an event to end it.
        if self._delay or not self._requests:
            self._unfinished_parts += 1
            env.timeout(self._delay).callbacks.append(lambda _: self.finish_part(delay_cause))

    def finish_part(self, cause: str) -> None:
        """Note that one request, or the delay, is over."""
        self._unfinished_parts -= 1
        if self._unfinished_parts == 0:
            self.done.succeed(cause)

    def cancel(self) -> None:
        """Give up the stage's resources."""
        for resource, request, _ in self._requests:
            resource.cancel(request)

    def progress(self) -> float:
        """Return the progress, from 0 to 1, of the part that is furthest behind."""
        shares = [
            1 - resource.seconds_left(request) / seconds
            for resource, request, seconds in self._requests
        ]
        if self._delay:
            shares.append((self._env.now - self._started) / self._delay)
        return min([1, *shares])
