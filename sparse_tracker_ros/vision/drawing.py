"""Boxes and captions on frames, for people to look at."""

import cv2

from sparse_tracker_ros.jit import Pixels
from sparse_tracker_ros.vision.boxes import Box

Colour = tuple[int, int, int]

STATE_COLOURS: dict[str, Colour] = {
    "idle": (220, 220, 220),
    "tracking": (80, 230, 60),
    "lost": (70, 70, 255),
}


def annotate(image: Pixels, box: Box | None, score: float, state: str, name: str = "") -> Pixels:
    """A BGR copy of the frame with the box, and a caption of the track's name, state and score."""
    canvas = bgr_copy(image)
    colour = STATE_COLOURS[state]
    if box is not None:
        draw_box(canvas, box, colour)
    caption = state if state == "idle" else f"{state} {score:.2f}"
    draw_caption(canvas, f"#{name} {caption}" if name else caption, colour)
    return canvas


def bgr_copy(image: Pixels) -> Pixels:
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.shape[2:] != (3,) else image.copy()


def draw_box(canvas: Pixels, box: Box, colour: Colour) -> None:
    """Outline the box in place, with a line that suits the picture's size."""
    rows, columns = canvas.shape[:2]
    box = box.clipped(columns, rows)
    if box.area > 0:
        first = round(box.x), round(box.y)
        last = round(box.x + box.width) - 1, round(box.y + box.height) - 1
        cv2.rectangle(canvas, first, last, colour, max(1, round(max(rows, columns) / 400)))


def draw_caption(canvas: Pixels, text: str, colour: Colour) -> None:
    """Write one line in place, on a dark strip at the top left."""
    scale = max(canvas.shape[1] / 1100, 0.4)
    font, thickness, margin = cv2.FONT_HERSHEY_SIMPLEX, max(1, round(scale * 1.5)), round(8 * scale)
    text = text[:100].encode("ascii", "replace").decode()  # OpenCV 4's fonts hold no more.
    (width, height), descent = cv2.getTextSize(text, font, scale, thickness)
    canvas[: height + descent + 2 * margin, : width + 2 * margin] //= 4
    cv2.putText(
        canvas, text, (margin, margin + height), font, scale, colour, thickness, cv2.LINE_AA
    )
