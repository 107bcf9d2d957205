import csv
import io
import signal
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from recordings import ROI, SIZE, scene, storage_file, write_bag, write_images, write_video
from rosbags.highlevel import AnyReader
from sample_frames import stamp_of, view

from sparse_tracker_ros import Box, Tracker
from sparse_tracker_ros.offline.bags import Bag
from sparse_tracker_ros.offline.sources import open_source
from sparse_tracker_ros.vision.boxes import parse_box

FRAMES = scene(20) + [np.zeros_like(view(0, SIZE).image)] * 10


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return write_bag(tmp_path_factory.mktemp("source") / "recording", FRAMES)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def boxes_of(text):
    return [[float(row[name] or "nan") for name in Box._fields] for row in rows_of(text)]


def expected(frames=FRAMES, *arguments, **settings):
    tracker = Tracker(*arguments, **settings)
    results = [tracker.init(frames[0], parse_box(ROI)), *map(tracker.update, frames[1:])]
    return [result.box or [np.nan] * 4 for result in results]


def assert_boxes(text, boxes):
    np.testing.assert_allclose(boxes_of(text), boxes, atol=6e-4)


def messages_in(path, topic):
    with AnyReader([Path(path)]) as reader:
        chosen = [each for each in reader.connections if each.topic == topic]
        return [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages(chosen)]


def test_the_csv_has_every_frame_and_the_trackers_own_boxes(command, bag):
    assert command("run", bag, "--roi", ROI, "--output", "new/boxes.csv").status == 0
    text = Path("new/boxes.csv").read_text()
    rows = rows_of(text)
    assert text.startswith("frame,stamp,x,y,width,height,score,state\n0,100.000000000,")
    assert [int(row["stamp"].replace(".", "")) for row in rows] == [stamp_of(n) for n in range(30)]
    assert_boxes(text, expected())
    assert Box(*boxes_of(text)[19]).iou(view(19, SIZE).box) > 0.6
    assert [rows[-1][name] for name in ("frame", "x", "state")] == ["29", "", "lost"]
    assert command("run", bag, "--roi", ROI).out == text


@pytest.mark.parametrize("name", ["found.mcap", "found.db3", "found"])
def test_a_bag_of_detections_has_the_sources_headers(command, bag, name):
    assert command("run", bag, "--roi", ROI, "-o", name, "--class-id", "parcel").status == 0
    assert [path.name for path in Path().iterdir()] == [name]
    arrays = messages_in(name, "/tracker/detections")
    stamps = [array.header.stamp.sec * 10**9 + array.header.stamp.nanosec for array in arrays]
    assert stamps == [stamp_of(number) for number in range(30)]
    assert not arrays[-1].detections
    found = messages_in(name, "/tracker/detection")
    assert len(found) == sum(len(array.detections) for array in arrays)
    bbox, hypothesis = found[19].bbox, found[19].results[0].hypothesis
    box = Box.around(bbox.center.position.x, bbox.center.position.y, bbox.size_x, bbox.size_y)
    assert box == pytest.approx(expected()[19])
    assert (found[19].header.frame_id, hypothesis.class_id) == ("cam", "parcel")


def test_the_bags_types_are_vision_msgs_own(command, bag):
    command("run", bag, "--roi", ROI, "-o", "found")
    with AnyReader([Path("found")]) as reader:
        assert [connection.digest for connection in reader.connections] == [
            "RIHS01_0d12b69df5c593b3455b7346fac8205437a7d4bcb09b9e0e0b2dde787ded38ea",
            "RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968",
        ]


@pytest.mark.parametrize("name", ["seen.mp4", "seen.AVI", "seen.mkv"])
def test_the_video_shows_the_box(command, bag, name):
    assert command("run", bag, "--roi", ROI, "-o", name).status == 0
    video = open_source(Path(name))
    frames = list(video.frames())
    assert (len(frames), round(video.fps)) == (30, 30)
    x, y, _, height = map(int, parse_box(ROI))
    change = cv2.absdiff(frames[0].image, FRAMES[0]).max(axis=2)
    assert change[y : y + height, x].mean() > 3 * change[y : y + height, x + 60 :].mean()


@pytest.mark.parametrize("label", ["=1+1", "+A1", "-2", "@SUM(A1)", ' =A("b,c")'])
def test_a_class_id_stays_text(command, bag, label):
    rows = rows_of(command("run", bag, "--roi", ROI, f"--class-id={label}").out)
    assert {row["class_id"] for row in rows} == {f"'{label}"}


def test_the_command_line_overrides_the_file_which_overrides_the_preset(command, bag):
    Path("params.yaml").write_text(
        f"/**: {{ros__parameters: {{preset: paper, seed: 4, initial_roi: '{ROI}', "
        "use_sim_time: true, osf: {learning_rate: 0.1}}}"
    )
    from_file = command("run", bag, "--params-file", "params.yaml").out
    assert_boxes(from_file, expected(FRAMES, "osf", "paper", 4, learning_rate=0.1))
    for setting in ("learning_rate=1", "osf.learning_rate=1"):
        changed = command("run", bag, "--params-file", "params.yaml", "--seed", 5, "--set", setting)
        assert_boxes(changed.out, expected(FRAMES, "osf", "paper", 5, learning_rate=1.0))
    assert changed.out != from_file


def test_another_algorithm(command, bag):
    result = command("run", bag, "--roi", ROI, "--algorithm", "sparse_cf")
    assert_boxes(result.out, expected(FRAMES, "sparse_cf"))


@pytest.mark.parametrize("start", ["3", "0.1s"])
def test_a_late_start(command, bag, start):
    result = command("run", bag, "--roi", ROI, "--start", start)
    assert rows_of(result.out)[0]["frame"] == "3"
    assert_boxes(result.out, expected(FRAMES[3:]))


def test_without_a_display_the_first_frame_can_be_saved(command, bag, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    refusal = command("run", bag)
    assert refusal.status == 2
    assert "--save-first-frame" in refusal.err
    assert command("run", bag, "--start", 4, "--save-first-frame", "first.png").status == 0
    assert np.array_equal(cv2.imread("first.png"), FRAMES[4])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--roi", "1,2,3"], "four numbers"),
        (["--roi", "900,900,20,20"], "inside the 160x120 image"),
        (["--set", "learning_rat=0.5"], "try learning_rate"),
        (["--set", "learning_rate=7"], "learning_rate must be"),
        (["--set", "lc_ksvd.mu=0.5"], "no setting 'lc_ksvd.mu'"),
        (["--set", "learning_rate"], "name=value"),
        (["--algorithm", "sparse_cf", "--preset", "paper"], "preset must be tuned"),
        (["--params-file", "missing.yaml"], "missing.yaml"),
        (["--start", "30"], "it has 30 frames"),
        (["--start", "5s"], "past the last frame"),
        (["--start", "1.5"], "frame number or a time"),
        (["--topic", "/other"], "/camera/image (30 frames)"),
        (["--class-id", "a\r=1"], "one line of text"),
        (["-o", "boxes.xlsx"], "use .csv"),
        (["-o", "./kept.csv"], "same name"),
        (["-o", "kept.csv/below.csv"], "lies inside another"),
        (["-o", f"{__file__}/below.csv"], "not a writable folder"),
        (["-o", "new/boxes.csv", "-o", "new"], "lies inside another"),
        (["-o", "caf\udce9.mp4"], "not UTF-8"),
        (["--save-first-frame", "first.pgm"], "use .png"),
    ],
)
def test_bad_input_is_named_and_replaces_nothing(command, bag, arguments, cause):
    Path("kept.csv").write_text("earlier")
    result = command("run", bag, "--roi", ROI, "-o", "kept.csv", "--force", *arguments)
    assert result.status == 2
    assert cause in result.err
    assert [path.read_text() for path in Path().iterdir()] == ["earlier"]


@pytest.mark.parametrize("name", ["a.csv", "a.mp4", "a.mcap", "a"])
def test_nothing_is_overwritten_without_force(command, bag, name):
    def content():
        return storage_file(Path(name)).read_bytes()

    command("run", bag, "--roi", ROI, "-o", name)
    first = content()
    assert "--force" in command("run", bag, "--roi", ROI, "-o", name, "--start", 9).err
    assert content() == first
    assert command("run", bag, "--roi", ROI, "-o", name, "--start", 9, "--force").status == 0
    assert content() != first


def test_force_spares_the_source_and_other_folders(command):
    bag, video = write_bag(Path("bag"), FRAMES), write_video(Path("clip.avi"), FRAMES)
    photos = write_images(Path("photos"), FRAMES[:1])
    Path("link.avi").symlink_to(video)
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    for source, output in [
        *((bag, each) for each in (bag, storage_file(bag), photos, ".")),
        *((each, bag) for each in (storage_file(bag), bag / "metadata.yaml")),
        *((video, each) for each in (video, "link.avi")),
    ]:
        assert command("run", source, "--roi", ROI, "-o", output, "--force").status == 2
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_force_spares_a_folder_of_recordings(command, bag):
    Path("recordings").mkdir()
    Path("recordings/monday.mcap").write_text("irreplaceable")
    result = command("run", bag, "--roi", ROI, "-o", "recordings", "--force")
    assert "not just an earlier output" in result.err
    assert Path("recordings/monday.mcap").read_text() == "irreplaceable"


@pytest.mark.parametrize("name", ["run #2", "run #2 50%25?.db3"])
def test_a_bag_is_written_under_a_name_with_odd_characters(command, bag, name):
    assert command("run", bag, "--roi", ROI, "-o", name).status == 0
    assert [path.name for path in Path().iterdir()] == [name]
    assert Bag(Path(name)).topics["/tracker/detections"].messages == 30


def test_a_name_that_is_not_utf8_does_not_crash_opencv(command):
    video = write_video(Path("clip.avi"), FRAMES[:2])
    assert command("run", video, "--roi", ROI, "--save-first-frame", "caf\udce9.png").status == 0
    assert "not UTF-8" in command("run", video.rename("caf\udce9.avi"), "--roi", ROI).err


def test_the_first_frame_is_not_saved_among_the_frames(command):
    folder = write_images(Path("images"), FRAMES[:2])
    assert "become a frame" in command("run", folder, "--save-first-frame", folder / "a.png").err
    assert len(list(folder.iterdir())) == 2


def test_a_stray_image_among_the_frames_is_named(command):
    folder = write_images(Path("images"), FRAMES[:2])
    assert "warning" not in command("run", folder, "--roi", ROI).err
    cv2.imwrite("images/mask.png", FRAMES[0])
    assert "2.png and mask.png" in command("run", folder, "--roi", ROI).err


def test_names_that_a_parameter_file_sets_in_vain_are_listed(command, bag):
    Path("a.yaml").write_text("/**: {ros__parameters: {algoritm: osf, seed: 1, learning_rate: 1}}")
    result = command("run", bag, "--roi", ROI, "--params-file", "a.yaml")
    assert "a.yaml: algoritm, learning_rate\n" in result.err


def test_a_frame_of_another_size_gets_no_box_and_the_track_goes_on(command):
    frames = [*FRAMES[:3], *[view(3, (320, 240)).image] * 15, FRAMES[3]]
    result = command("run", write_images(Path("images"), frames), "--roi", ROI)
    assert [row["state"] for row in rows_of(result.out)][2:] == [
        "tracking",
        *["lost"] * 15,
        "tracking",
    ]
    assert result.err.count("changed from 160x120 to 320x240") == 10


@pytest.mark.parametrize("stamps", [[0] * 4, [10, 11, 12, 10]])
def test_stamps_that_stand_still_or_step_back_are_copied(command, stamps):
    bag = write_bag(Path("bag"), FRAMES[:4], stamps=[stamp * 10**9 for stamp in stamps])
    assert command("run", bag, "--roi", ROI, "-o", "found.mcap", "-o", "seen.mp4").status == 0
    assert [m.header.stamp.sec for m in messages_in("found.mcap", "/tracker/detection")] == stamps


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_readable_files(tmp_path, ending):
    folder = write_images(tmp_path / "images", FRAMES[:1])
    for number in range(2, 5000):
        (folder / f"{number}.png").symlink_to("1.png")
    table, video, bag = (tmp_path / name for name in ("a.csv", "a.mp4", "a.mcap"))
    arguments = ["run", folder, "--roi", ROI, "-o", table, "-o", video, "-o", bag]
    with subprocess.Popen(
        [sys.executable, "-m", "sparse_tracker_ros.offline", *arguments],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not (table.exists() and table.stat().st_size > 500):
            time.sleep(0.01)
        process.send_signal(ending)
        _, errors = process.communicate(timeout=60)
    count = len(rows_of(table.read_text()))
    assert process.returncode == 128 + ending
    assert errors.startswith(f"interrupted after {count} frames")
    assert len(list(open_source(video).frames())) == count
    assert len(messages_in(bag, "/tracker/detections")) == count


def test_the_topics_of_a_bag(command, bag):
    assert command("topics", bag).out == "/camera/image sensor_msgs/msg/Image\n"
