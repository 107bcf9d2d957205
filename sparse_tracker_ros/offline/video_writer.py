"""A video of the frames, with the box, state and score drawn on each."""

from pathlib import Path

import cv2

from sparse_tracker_ros.jit import Pixels
from sparse_tracker_ros.offline.names import opencv_name
from sparse_tracker_ros.tracking.tracker import Result
from sparse_tracker_ros.vision.drawing import annotate

# Encoders that every OpenCV with FFmpeg has; its wheels lack H.264.
CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG", ".webm": "VP80"}


class AnnotatedVideo:
    """The file is made, or replaced, at the first frame, and takes that frame's size."""

    def __init__(self, path: Path, fps: float) -> None:
        if path.suffix.lower() not in CODECS:
            raise ValueError(f"a video's name must end in {', '.join(CODECS)}, unlike {path}")
        self._path = path
        # MPEG-4 cannot express every rate, and stamps a microsecond apart tell of no real one.
        self._fps = round(min(max(fps, 0.1), 240.0), 2)
        self._writer = cv2.VideoWriter()
        self._size = (0, 0)

    def add(self, image: Pixels, result: Result, track_id: str = "") -> None:
        self.add_picture(annotate(image, result.box, result.score, result.state, track_id))

    def add_picture(self, picture: Pixels) -> None:
        """Append a BGR picture as it is."""
        size = picture.shape[1], picture.shape[0]
        if not self._writer.isOpened():
            self._size = size
            codec = cv2.VideoWriter.fourcc(*CODECS[self._path.suffix.lower()])
            name = opencv_name(self._path)
            if not self._writer.open(name, cv2.CAP_FFMPEG, codec, self._fps, size):
                raise ValueError(f"OpenCV cannot write a video to {self._path}")
        self._writer.write(picture if size == self._size else cv2.resize(picture, self._size))

    def close(self) -> None:
        self._writer.release()

    def __enter__(self) -> "AnnotatedVideo":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
