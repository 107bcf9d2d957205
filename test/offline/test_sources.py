import contextlib
import sqlite3
import struct
import tracemalloc

import cv2
import numpy as np
import pytest
from recordings import scene, storage_file, truncate, write_bag, write_images, write_video
from sample_frames import compress, stamp_of

from sparse_tracker_ros.offline.bags import camera_topics
from sparse_tracker_ros.offline.sources import open_source

FRAMES = scene(12)


def bag_path(folder, storage):
    return folder / ("recording.bag" if storage == "ros1" else "recording")


def read(path, topic=None, start=0):
    return list(open_source(path, topic).frames(start))


def assert_same(frames, images):
    assert np.array_equal([frame.image for frame in frames], images)


@pytest.mark.parametrize(
    ("storage", "options"),
    [
        *((s, {"encoding": e}) for s in ("mcap", "sqlite3", "ros1") for e in ("rgb8", "png")),
        ("mcap", {"compression": "STORAGE"}),
        ("sqlite3", {"compression": "FILE"}),
        ("sqlite3", {"compression": "MESSAGE"}),
        ("ros1", {"compression": "LZ4"}),
    ],
)
def test_a_bag_gives_its_pixels_and_header_stamps(tmp_path, caplog, storage, options):
    source = open_source(write_bag(bag_path(tmp_path, storage), FRAMES, storage, **options))
    frames = list(source.frames())
    assert_same(frames, FRAMES)
    assert [frame[:3] for frame in frames] == [(n, stamp_of(n), "cam") for n in range(12)]
    assert (source.count, round(source.fps), caplog.text) == (12, 30, "")


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_bag_can_be_named_by_any_of_its_files(tmp_path, storage):
    bag = write_bag(tmp_path / "recording", FRAMES, storage)
    assert_same(read(storage_file(bag), start=5), FRAMES[5:])
    assert_same(read(bag / "metadata.yaml"), FRAMES)


def test_a_bag_with_odd_characters_in_its_path(tmp_path, caplog):
    bag = write_bag(tmp_path / "recording", FRAMES, "sqlite3").rename(tmp_path / "run #2 50%25?")
    assert_same(read(bag), FRAMES)
    assert not caplog.text


def test_several_cameras_are_listed_until_one_is_chosen(tmp_path):
    bag = write_bag(tmp_path / "recording", FRAMES, topics=["/left", "/right"])
    with pytest.raises(ValueError, match=r"--topic:\n  /left \(12 frames\)\n  /right"):
        open_source(bag)
    with pytest.raises(ValueError, match="no image topic /middle"):
        open_source(bag, "/middle")
    assert_same(read(bag, "right"), FRAMES)


def test_only_the_cameras_topics_are_safe_to_play(tmp_path):
    others = [
        ("/cmd_vel", "geometry_msgs/msg/Twist"),
        ("/camera/image/disguised", "geometry_msgs/msg/TwistStamped"),
        ("/camera/camera_info", "sensor_msgs/msg/CameraInfo"),
        ("/tf", "tf2_msgs/msg/TFMessage"),
    ]
    bag = write_bag(tmp_path / "recording", FRAMES[:1], others=others)
    assert list(camera_topics(bag)) == ["/camera/camera_info", "/camera/image", "/tf"]
    with pytest.raises(ValueError, match=r"no images.*/cmd_vel"):
        open_source(write_bag(tmp_path / "blind", [], others=others))


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
@pytest.mark.parametrize("share", [0.2, 0.7])
def test_a_truncated_bag_yields_the_frames_that_it_has(tmp_path, caplog, storage, share):
    images = scene(60)
    bag = write_bag(bag_path(tmp_path, storage), images, storage)
    truncate(storage_file(bag), share)
    frames = read(bag)
    assert 60 * share - (9 if storage == "sqlite3" else 2) <= len(frames) <= 60 * share
    assert_same(frames, images[: len(frames)])
    assert "truncated" in caplog.text


@pytest.mark.parametrize("size", [(8, 8), (36, 36), (64, 48)])
def test_a_long_sqlite_bag_that_lost_its_inner_pages(tmp_path, size):
    images = np.random.default_rng(0).integers(0, 256, (2000, size[1], size[0], 3), np.uint8)
    bag = write_bag(tmp_path / "recording", images, "sqlite3", topics=["/left", "/right"])
    truncate(storage_file(bag), 0.1)
    frames = read(bag, "/right")
    assert len(frames) > 150
    assert_same(frames, images[: len(frames)])


def test_messages_left_in_a_write_ahead_log_are_read(tmp_path):
    file = storage_file(write_bag(tmp_path / "recording", FRAMES, "sqlite3"))
    with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as recorder:
        recorder.execute("PRAGMA journal_mode = WAL")
        recorder.execute(
            "INSERT INTO messages SELECT NULL, topic_id, timestamp, data FROM messages"
        )
        assert_same(read(file), FRAMES * 2)


@pytest.mark.parametrize(("storage", "compression"), [("mcap", "STORAGE"), ("ros1", "LZ4")])
def test_a_truncated_bag_yields_its_whole_compressed_chunks(tmp_path, caplog, storage, compression):
    images = scene(60)
    bag = write_bag(bag_path(tmp_path, storage), images, storage, compression=compression)
    truncate(storage_file(bag), 0.8)
    frames = read(bag)
    assert 18 <= len(frames) < 60
    assert_same(frames, images[: len(frames)])
    assert "truncated" in caplog.text


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_killed_recorder_leaves_split_files_and_no_metadata(tmp_path, caplog, storage):
    (tmp_path / "killed").mkdir()
    for part, images in ((9, FRAMES[:6]), (10, FRAMES[6:])):
        file = storage_file(write_bag(tmp_path / f"part{part}", images, storage))
        file.rename(tmp_path / "killed" / f"killed_{part}{file.suffix}")
    assert_same(read(tmp_path / "killed"), FRAMES)
    assert "truncated" in caplog.text


def test_a_corrupt_frame_leaves_a_gap_and_a_warning(tmp_path, caplog):
    messages = [compress(image) for image in FRAMES[:4]]
    messages[2].data = messages[2].data[:300]
    assert [frame.number for frame in read(write_bag(tmp_path / "bag", messages))] == [0, 1, 3]
    folder = write_images(tmp_path / "images", FRAMES[:4], "{}.jpg")
    truncate(folder / "2.jpg", 0.5)
    assert [frame.number for frame in read(folder)] == [0, 2, 3]
    assert "skipping frame 2" in caplog.text
    assert "skipping frame 1, 2.jpg" in caplog.text


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_a_longer_bag_needs_no_more_memory(tmp_path, storage):
    peaks = []
    for count in (60, 600):
        (tmp_path / str(count)).mkdir()
        bag = write_bag(bag_path(tmp_path / str(count), storage), FRAMES[:1] * count, storage)
        source = open_source(bag)
        tracemalloc.start()
        assert sum(1 for _ in source.frames()) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 10 * FRAMES[0].nbytes


@pytest.mark.parametrize(("name", "codec"), [("a.avi", "MJPG"), ("100%d.mp4", "mp4v")])
def test_a_video_gives_its_frames_and_their_times(tmp_path, caplog, name, codec):
    video = write_video(tmp_path / f"clip{name[-4:]}", FRAMES, codec).rename(tmp_path / name)
    frames = read(video, start=3)
    assert [frame[:2] for frame in frames] == [(n, n * 40_000_000) for n in range(3, 12)]
    errors = [cv2.norm(frames[0].image, image) for image in FRAMES[::3]]
    assert np.argmin(errors) == 1
    assert not caplog.text


@pytest.mark.parametrize(("name", "codec"), [("a.avi", "MJPG"), ("a.mkv", "MJPG")])
def test_a_truncated_video_yields_the_frames_that_it_has(tmp_path, caplog, name, codec):
    video = write_video(tmp_path / name, scene(40), codec)
    truncate(video, 0.5)
    assert 15 <= len(read(video)) <= 21
    assert "of its 40 frames" in caplog.text


@pytest.mark.parametrize("name", ["{}.png", "Frame_{}.PNG", "{:04}.bmp", "{}.tiff", "{}.ppm"])
def test_images_are_read_as_a_person_counts(tmp_path, name):
    folder = write_images(tmp_path / "images", FRAMES, name)
    (folder / "._1.png").write_bytes(b"left by macOS")
    (folder / "notes.txt").write_text("not a frame")
    assert_same(read(folder), FRAMES)


@pytest.mark.parametrize("stray", ["found.mcap", "seen.mp4", "metadata.yaml"])
def test_other_files_do_not_hide_a_folder_of_images(tmp_path, stray):
    folder = write_images(tmp_path / "images", FRAMES)
    (folder / stray).touch()
    assert_same(read(folder), FRAMES)


def test_compressed_messages_are_read_without_their_metadata(tmp_path):
    bag = write_bag(tmp_path / "recording", FRAMES, compression="MESSAGE")
    assert_same(read(storage_file(bag)), FRAMES)


def test_images_named_by_their_time(tmp_path):
    for fraction, image in zip(["05", "25", "5"], FRAMES):
        cv2.imwrite(str(tmp_path / f"1305031102.{fraction}.png"), image)
    assert_same(read(tmp_path), FRAMES[:3])


@pytest.mark.parametrize("name", ["{}.png", "{}.tiff"])
def test_thermal_images_keep_their_contrast(tmp_path, name):
    folder = write_images(tmp_path / "images", [FRAMES[0][..., 1] + np.uint16(7000)], name)
    assert np.ptp(read(folder)[0].image) > 100


def test_a_photo_is_turned_upright(tmp_path):
    jpeg = compress(FRAMES[0]).data
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x0112, 3, 1, 6, 0, 0)
    segment = b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif
    (tmp_path / "1.jpg").write_bytes(jpeg[:2] + segment + jpeg[2:])
    assert read(tmp_path)[0].image.shape == (160, 120, 3)


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag", "a.mp4", "a.avi"])
@pytest.mark.parametrize("content", [b"", b"nothing of the kind\n" * 50])
def test_a_file_that_is_not_what_its_name_says(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name} is not a (bag|video)"):
        open_source(tmp_path / name)


def test_nothing_to_read(tmp_path):
    with pytest.raises(ValueError, match="does not exist"):
        open_source(tmp_path / "missing")
    with pytest.raises(ValueError, match="no image"):
        open_source(tmp_path)
