"""Bags, videos and image folders for tests, written from frames."""

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore
from sample_frames import compress, encode, stamp_of, view

SIZE = (160, 120)
ROS1, ROS2 = get_typestore(Stores.ROS1_NOETIC), get_typestore(Stores.ROS2_HUMBLE)
IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
ROI = ",".join(str(round(value)) for value in view(0, SIZE).box)


def scene(count, size=SIZE):
    return [view(number, size).image for number in range(count)]


def write_bag(path, frames, storage="mcap", topics=("/camera/image",), others=(), **options):
    """`frames` are arrays or `sample_frames` messages; `others` are (topic, type) pairs.

    `storage` is mcap, sqlite3 or ros1. `options` are `encoding`, `compression` and `stamps`.
    """
    ros1 = storage == "ros1"
    store = ROS1 if ros1 else ROS2
    serialise = store.serialize_ros1 if ros1 else store.serialize_cdr
    with _writer(path, storage, options.get("compression")) as writer:
        cameras = []
        for topic, kind in others:
            writer.write(writer.add_connection(topic, kind, typestore=store), 1, bytes(52))
        for number, frame in enumerate(frames):
            fields = dict(vars(_encoded(frame, options.get("encoding", "bgr8"))))
            kind = COMPRESSED if "format" in fields else IMAGE
            cameras = cameras or [writer.add_connection(t, kind, typestore=store) for t in topics]
            stamp = options["stamps"][number] if "stamps" in options else stamp_of(number)
            time = store.types["builtin_interfaces/msg/Time"](*divmod(stamp, 10**9))
            header = store.types["std_msgs/msg/Header"](*([number] * ros1), time, "cam")
            fields["data"] = np.frombuffer(fields["data"], np.uint8)
            data = serialise(store.types[kind](header, **fields), kind)
            for camera in cameras:
                # Received later than it was taken, as on a robot.
                writer.write(camera, stamp_of(number) + 7_000_000, data)
    return path


def storage_file(bag):
    return bag if bag.is_file() else next(f for f in bag.iterdir() if f.name != "metadata.yaml")


def write_video(path, frames, codec="MJPG", fps=25, size=SIZE):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), fps, size)
    assert writer.isOpened()
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path


def write_images(folder, frames, name="{}.png"):
    folder.mkdir(parents=True)
    for number, frame in enumerate(frames, 1):
        assert cv2.imwrite(str(folder / name.format(number)), frame)
    return folder


def truncate(file, share):
    data = file.read_bytes()
    file.write_bytes(data[: int(len(data) * share)])


def _encoded(frame, encoding):
    if not isinstance(frame, np.ndarray):
        return frame
    return compress(frame, ".png", "png") if encoding == "png" else encode(frame, encoding)


def _writer(path, storage, compression):
    if storage == "ros1":
        writer = rosbag1.Writer(path)
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
        return writer
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    return writer
