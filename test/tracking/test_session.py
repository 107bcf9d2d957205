"""The order of events that a node cannot be made to show on demand."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_frames import stamp_of, view

from sparse_tracker_ros import Box, Tracker
from sparse_tracker_ros.tracking.session import LiveFrame, Session, Target

SIZE = (320, 240)


class Camera:
    """Feeds a session with the built-in scene, and records what it says."""

    def __init__(self, tracker=Tracker):
        self.results, self.refusals, self.ends, self.states = {}, [], [], []
        self.number, self.clock = -1, 0
        self.session = Session(self)
        self.session.use(tracker and tracker())

    def play(self, count=1, hidden=False, work=True):
        for _ in range(count):
            self.number += 1
            image = view(self.number, SIZE, hidden).image
            self.session.add_frame(LiveFrame(image, stamp_of(self.number), self.number))
            while work and self.session.has_work:
                self.session.work()

    def box(self, number, stamped=True, **names):
        stamp = stamp_of(number) if stamped else 0
        self.session.request(Target(view(number, SIZE).box, stamp, **names))

    def is_on_target(self):
        box = self.results[self.number].box
        return box is not None and box.iou(view(self.number, SIZE).box) > 0.6

    def on_result(self, frame, result):
        assert frame.header == self.number, "only the newest frame is answered"
        assert frame.header not in self.results, "and only once"
        assert (result.box is not None) == (self.session.state == "tracking")
        self.results[frame.header] = result

    def on_state(self, state):
        self.states.append(state)

    def on_start(self, target):
        pass

    def on_end(self, target, reason):
        self.ends.append(reason)

    def on_refusal(self, reason):
        self.refusals.append(reason)

    def on_time_jump(self):
        pass

    def now(self):
        return self.clock


def test_a_box_before_any_frame_starts_on_the_first():
    camera = Camera()
    camera.box(0, stamped=False)
    camera.play()
    assert camera.results[0].box == pytest.approx(view(0, SIZE).box)


def test_a_box_during_start_up_belongs_to_the_frame_of_its_time():
    camera = Camera(tracker=None)
    camera.play(5)
    camera.box(4, stamped=False)
    camera.play(100)
    assert not camera.session.has_work
    assert max(camera.results) == 4
    assert view(4, SIZE).box.iou(view(105, SIZE).box) < 0.3
    camera.session.use(Tracker())
    camera.play()
    assert camera.is_on_target()


def test_catching_up_leaves_room_for_other_calls_and_gains_on_the_camera():
    camera = Camera()
    camera.play(150)
    camera.box(0)
    turns = 0
    while camera.session.has_work:
        camera.play(work=False)
        camera.session.work()
        turns += 1
    assert 2 < turns <= 151
    assert camera.is_on_target()
    assert camera.session.overtaken == turns - 1


def test_a_stream_of_late_boxes_does_not_starve_the_output():
    camera = Camera()
    camera.play(60)
    for _ in range(120):
        camera.box(camera.number - 50, id="7")
        camera.play(work=False)
        camera.session.work()
    assert any(result.box for result in camera.results.values())


def test_a_box_that_overtakes_its_frame_waits_for_it():
    camera = Camera()
    camera.play(3)
    camera.box(10)
    camera.play(8)
    assert camera.results[9].box is None
    assert camera.results[10].box == pytest.approx(view(10, SIZE).box)


def test_a_stamp_from_another_clock_is_refused_and_the_track_goes_on():
    camera = Camera()
    camera.box(0, id="first")
    camera.play(3)
    camera.box(3000)
    camera.play()
    assert camera.refusals == ["its stamp is 99.900 s ahead of the camera's"]
    assert camera.is_on_target()
    assert camera.session.target.id == "first"


def test_a_stamp_older_than_the_history_is_refused():
    camera = Camera()
    camera.play(361)
    camera.box(50)
    assert camera.refusals == [
        "its stamp is 10.333 s old, which is older than the 10.000 s of history"
    ]
    camera.box(60)
    assert len(camera.refusals) == 1


def test_a_late_box_from_before_a_change_of_size_is_refused():
    camera = Camera()
    camera.play(3)
    camera.number += 1
    camera.session.add_frame(LiveFrame(view(3, (640, 480)).image, stamp_of(3), 3))
    camera.box(2)
    assert camera.refusals == ["its frame is from before the image size changed"]
    assert camera.session.is_free
    camera.session.request(Target(view(3, (640, 480)).box, stamp_of(3)))
    assert camera.session.state == "tracking"


def test_a_box_from_a_gap_in_the_frames_is_refused():
    camera = Camera()
    camera.play(3)
    camera.number += 150
    camera.play(3)
    camera.box(62)
    assert camera.refusals == ["the nearest frame that came is 2.000 s from its stamp"]
    assert camera.session.is_free


def test_a_start_up_longer_than_the_history_leaves_no_gap_to_catch_up_over():
    seen = []

    class Watched(Tracker):
        def update(self, image, **options):
            seen.append(int(image[0, 0]))
            return super().update(image, **options)

    camera = Camera(tracker=None)
    camera.box(0, stamped=False)
    image = view(0, SIZE).image[..., 1].copy()
    for camera.number in range(45):
        image[0, 0] = camera.number
        camera.session.add_frame(LiveFrame(image.copy(), camera.number * 10**9, camera.number))
    camera.session.use(Watched())
    while camera.session.has_work:
        camera.session.work()
    assert seen == list(range(1, 45))


def test_reset_also_cancels_a_catch_up():
    camera = Camera()
    camera.play(50)
    camera.box(0)
    camera.session.end("reset")
    camera.play()
    assert (camera.session.state, camera.results[50].box) == ("idle", None)


def test_an_own_id_never_repeats_the_one_that_it_replaces():
    camera = Camera()
    camera.box(0, id="1")
    camera.play()
    camera.box(0)
    assert camera.session.target.id == "2"


def test_a_slight_step_back_in_the_stamps_is_no_time_jump():
    camera = Camera()
    camera.box(0)
    camera.play(3)
    camera.number += 1
    camera.session.add_frame(LiveFrame(view(3, SIZE).image, stamp_of(2) - 10**6, 3))
    camera.play(2)
    assert camera.ends == []
    assert camera.is_on_target()


@pytest.mark.parametrize(("timeout", "ends"), [(1, True), (0, False)])
def test_a_lost_track_times_out_by_the_stamps(timeout, ends):
    camera = Camera()
    camera.session.lost_timeout = timeout
    camera.box(0)
    camera.play(5)
    camera.play(29, hidden=True)
    assert camera.states == ["tracking", "lost"]
    camera.play(10, hidden=True)
    assert camera.ends == ["the target was lost for 1 s"] * ends


def test_new_settings_wait_for_a_lost_target_instead_of_learning_its_last_place():
    camera = Camera()
    camera.box(0, id="kept")
    camera.play(5)
    camera.play(5, hidden=True)
    camera.session.use(paper := Tracker("osf", "paper"))
    camera.play(5, hidden=True)
    assert camera.session.state == "lost"
    camera.play(30)
    assert camera.is_on_target()
    assert camera.session.target.id == "kept"
    assert (camera.session.draw_model() == paper.draw_model()).all()


STEPS = {
    "frame": lambda camera: camera.play(work=False),
    "frames": lambda camera: camera.play(3),
    "hide": lambda camera: camera.play(3, hidden=True, work=False),
    "work": lambda camera: camera.session.work(),
    "box": lambda camera: camera.box(max(camera.number, 0), stamped=False),
    "past box": lambda camera: camera.box(max(camera.number - 4, 0)),
    "early box": lambda camera: camera.box(camera.number + 2),
    "bad box": lambda camera: camera.session.request(Target(Box(900, 0, 9, 9))),
    "reset": lambda camera: camera.session.end("reset"),
    "compile": lambda camera: camera.session.use(None),
    "ready": lambda camera: camera.session.use(Tracker()),
}


@settings(max_examples=60)
@given(st.lists(st.sampled_from(list(STEPS)), min_size=4, max_size=14))
def test_after_any_order_of_events_a_new_box_is_tracked(steps):
    camera = Camera()
    for step in [*steps, "ready", "frame", "box", "frames"]:
        STEPS[step](camera)
    assert camera.is_on_target()
