"""A live camera's tracks: which box starts on which frame, catching up, and why a track ends."""

import contextlib
import dataclasses
import itertools
import time
from typing import Any, NamedTuple, Protocol

from sparse_tracker_ros.jit import Pixels
from sparse_tracker_ros.tracking.history import History
from sparse_tracker_ros.tracking.tracker import Result, Tracker
from sparse_tracker_ros.vision.boxes import Box, checked_box

# All in nanoseconds, as stamps are.
_STAMP_JITTER = 20 * 10**6  # A step back this small is a driver's noise, not a jump in time.
_MAX_BEFORE_HISTORY = 100 * 10**6
_MAX_FROM_A_FRAME = 10**9
_CATCH_UP_SLICE = 10 * 10**6


class LiveFrame(NamedTuple):
    image: Pixels
    stamp: int
    header: Any = None
    """Whatever the caller wants back with the frame's result."""

    @property
    def size(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]


class Target(NamedTuple):
    box: Box
    stamp: int = 0
    """The frame on which the box was drawn. Zero is the newest."""
    id: str = ""
    class_id: str = ""


class Listener(Protocol):
    def on_result(self, frame: LiveFrame, result: Result) -> None:
        """At most once for a frame, and only while it is the newest. Also called while idle."""

    def on_state(self, state: str) -> None: ...

    def on_start(self, target: Target) -> None: ...

    def on_end(self, target: Target, reason: str) -> None: ...

    def on_refusal(self, reason: str) -> None: ...

    def on_time_jump(self) -> None: ...

    def now(self) -> int:
        """The time in nanoseconds."""


@dataclasses.dataclass
class _Track:
    target: Target
    tracker: Tracker
    frame: LiveFrame
    """The last frame that the tracker has seen."""
    result: Result
    lost_since: tuple[int, int] | None = None
    """By the frames' stamps, and by the listener's clock."""


class Session:
    """No call takes long. Call `work` for as long as `has_work`, to catch up slice by slice."""

    def __init__(self, listener: Listener) -> None:
        self.lost_timeout = 0.0
        self.state = "idle"
        self.overtaken = 0
        """Frames left unanswered because a track was starting or catching up."""
        self._listener = listener
        self._history = History()
        self._ids = map(str, itertools.count(1))
        self._tracker: Tracker | None = None
        self._track: _Track | None = None
        self._newest: LiveFrame | None = None
        self._answered = True
        self._last_of_old_size: int | None = None
        # A box waits first for its frame to come, then, with that frame, for its turn.
        self._early: Target | None = None
        self._next: tuple[Target, LiveFrame] | None = None

    @property
    def target(self) -> Target | None:
        return self._track.target if self._track else None

    @property
    def score(self) -> float:
        return self._track.result.score if self._track else 0.0

    @property
    def is_free(self) -> bool:
        """Whether no track, running or waiting, depends on the frames so far."""
        return not (self._track or self._next)

    @property
    def awaits_tracker(self) -> bool:
        """Whether a box waits for `use`. Meanwhile no frame is answered, even for an old track."""
        return self._next is not None and self._tracker is None

    @property
    def has_work(self) -> bool:
        return self._tracker is not None if self._next else self._is_behind()

    def draw_model(self) -> Pixels:
        """Only while there is a target."""
        assert self._track is not None
        return self._track.tracker.draw_model()

    def use(self, tracker: Tracker | None) -> None:
        """Move to this tracker. With None, a running track goes on until a new box comes."""
        self._tracker = tracker
        self._step()

    def request(self, target: Target) -> None:
        """Replace the track. If the box is refused, the track goes on."""
        self._admit(target, may_be_far_ahead=True)
        self._step()

    def end(self, reason: str) -> None:
        """Stop tracking, and forget any box that has yet to start."""
        self._early = self._next = None
        self._end_track(reason)

    def add_frame(self, frame: LiveFrame) -> None:
        self.overtaken += not self._answered
        if (last := self._newest) and frame.stamp < last.stamp - _STAMP_JITTER:
            self._forget(f"time jumped back by {(last.stamp - frame.stamp) / 1e9:.3f} s")
            self._last_of_old_size = None
            self._listener.on_time_jump()
        elif last and frame.size != last.size:
            sizes = (*last.size, *frame.size)
            self._forget("the image size changed from {}x{} to {}x{}".format(*sizes))
            self._last_of_old_size = last.stamp
        self._newest, self._answered = frame, False
        if target := self._early:
            self._early = None
            self._admit(target, may_be_far_ahead=False)
        self._step()
        # Last, so that the result does not wait.
        self._history.add(frame.stamp, frame.image, keep_from=self._oldest_needed())

    def work(self) -> None:
        """One step or more. With the one in `add_frame`, any tracker gains on the camera."""
        deadline = time.monotonic_ns() + _CATCH_UP_SLICE
        self._step()
        while self.has_work and time.monotonic_ns() < deadline:
            self._step()

    def expire(self) -> None:
        """End a track that has been lost for too long, by the stamps or by the clock."""
        if self._track and self._track.lost_since and self.lost_timeout:
            stamp, clock = self._track.lost_since
            lost_for = max(self._track.frame.stamp - stamp, self._listener.now() - clock)
            if lost_for >= self.lost_timeout * 1e9:
                self._end_track(f"the target was lost for {self.lost_timeout:g} s")

    def _admit(self, target: Target, may_be_far_ahead: bool) -> None:
        newest = self._newest
        try:
            target = target._replace(box=checked_box(target.box, newest.size if newest else None))
            if newest is None:
                self._early = target
            elif not (target.stamp and newest.stamp) or target.stamp == newest.stamp:
                self._early, self._next = None, (target, newest)
            elif target.stamp < newest.stamp:
                self._early, self._next = None, (target, self._recall(target.stamp, newest))
            elif may_be_far_ahead or target.stamp <= newest.stamp + _MAX_FROM_A_FRAME:
                self._early = target
            else:
                ahead = (target.stamp - newest.stamp) / 1e9
                raise ValueError(f"its stamp is {ahead:.3f} s ahead of the camera's")
        except ValueError as error:
            self._listener.on_refusal(str(error))

    def _recall(self, stamp: int, newest: LiveFrame) -> LiveFrame:
        if self._last_of_old_size is not None and stamp <= self._last_of_old_size:
            raise ValueError("its frame is from before the image size changed")
        oldest = self._history.oldest or newest
        if stamp < oldest.stamp - _MAX_BEFORE_HISTORY:
            raise ValueError(
                f"its stamp is {(newest.stamp - stamp) / 1e9:.3f} s old, which is older than the "
                f"{(newest.stamp - oldest.stamp) / 1e9:.3f} s of history"
            )
        nearest, past = newest, self._history.nearest(stamp)
        if past is not None and abs(past.stamp - stamp) < newest.stamp - stamp:
            nearest = LiveFrame(past.image(), past.stamp)
        if (miss := abs(nearest.stamp - stamp)) > _MAX_FROM_A_FRAME:
            raise ValueError(f"the nearest frame that came is {miss / 1e9:.3f} s from its stamp")
        return nearest

    def _oldest_needed(self) -> int | None:
        """The stamp that a track has yet to catch up from. Compiling can outlast the history."""
        if self._next:
            return self._next[1].stamp
        return self._track.frame.stamp if self._track else None

    def _is_behind(self) -> bool:
        return self._track is not None and self._track.frame is not self._newest

    def _step(self) -> None:
        """Start the next track, or follow the running one for a frame."""
        newest = self._newest
        if newest is None or self.awaits_tracker:
            return
        # A past box lets a catch-up finish, or a stream of them could starve the output.
        if self._next and self._tracker and (self._next[1] is newest or not self._is_behind()):
            self._start(*self._next, self._tracker, newest)
        elif self._track and self._is_behind():
            self._follow(self._track, newest)
        if not self._is_behind():
            self._conclude(newest)

    def _start(self, target: Target, frame: LiveFrame, tracker: Tracker, newest: LiveFrame) -> None:
        self._next = None
        try:
            result = tracker.init(frame.image, target.box, full_size=newest.size)
        except ValueError as error:
            self._listener.on_refusal(str(error))
            return
        if not target.id:
            taken = self._track.target.id if self._track else ""
            target = target._replace(id=next(each for each in self._ids if each != taken))
        self._track = _Track(target, tracker, frame, result)
        self._listener.on_start(target)

    def _follow(self, track: _Track, newest: LiveFrame) -> None:
        past = self._history.after(track.frame.stamp)
        is_old = past is not None and past.stamp < newest.stamp
        track.frame = LiveFrame(past.image(), past.stamp) if past and is_old else newest
        track.result = track.tracker.update(track.frame.image, full_size=newest.size)
        if track.result.box is not None:
            track.lost_since = None
        elif track.lost_since is None:
            track.lost_since = track.frame.stamp, self._listener.now()

    def _conclude(self, newest: LiveFrame) -> None:
        self.expire()
        track = self._track
        self._set_state(track.result.state if track else "idle")
        if not self._answered:
            self._answered = True
            self._listener.on_result(newest, track.result if track else Result(None, 0.0))
        # New settings take over from a box. While there is none, the old ones search on.
        if track and track.result.box and self._tracker and self._tracker is not track.tracker:
            with contextlib.suppress(ValueError):  # Too small or too plain: try the next frame's.
                self._tracker.init(newest.image, track.result.box)
                track.tracker = self._tracker

    def _forget(self, reason: str) -> None:
        """Break with the frames so far, and with whatever depends on them."""
        if self._next:
            self._listener.on_refusal(reason)
        self._end_track(reason)
        self._history, self._newest, self._next = History(), None, None

    def _end_track(self, reason: str) -> None:
        if track := self._track:
            self._track = None
            self._listener.on_end(track.target, reason)
        self._set_state("idle")

    def _set_state(self, state: str) -> None:
        if state != self.state:
            self.state = state
            self._listener.on_state(state)
