"""Drag a box with the mouse. In Tk, because OpenCV's headless builds have no windows."""

from typing import Any

import cv2

from sparse_tracker_ros.jit import Pixels
from sparse_tracker_ros.vision.boxes import MIN_BOX_SIDE, Box

_ADVICE = "give --roi; --save-first-frame first.png writes the picture to read it from"
_SCREEN_SHARE = 0.85


def pick_box(image: Pixels) -> Box:
    """In the image's own pixels. Raises ValueError if there is no display, or no box is drawn."""
    try:
        import tkinter
    except ImportError:
        raise ValueError(f"picking with the mouse needs python3-tk; or {_ADVICE}") from None
    try:
        window = tkinter.Tk()
    except tkinter.TclError:
        raise ValueError(f"there is no display to pick a box on; {_ADVICE}") from None
    window.title("sparse-tracker: drag a box round the target, then press Enter")
    rows, columns = image.shape[:2]
    fit = min(window.winfo_screenwidth() / columns, window.winfo_screenheight() / rows)
    zoom = min(_SCREEN_SHARE * fit, 2.0)
    shown = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    picture = tkinter.PhotoImage(data=cv2.imencode(".pnm", shown)[1].tobytes())
    canvas = tkinter.Canvas(window, width=shown.shape[1], height=shown.shape[0])
    canvas.configure(highlightthickness=0, cursor="crosshair")
    canvas.create_image(0, 0, image=picture, anchor="nw")
    canvas.pack()
    band = canvas.create_rectangle(0, 0, 0, 0, outline="lime green", width=2)
    anchor, picked = [0, 0], []

    def press(event: Any) -> None:
        anchor[:] = event.x, event.y
        drag(event)

    def drag(event: Any) -> None:
        canvas.coords(band, *anchor, event.x, event.y)

    def accept(_: Any) -> None:
        left, top, right, bottom = (round(value / zoom) for value in canvas.coords(band))
        box = Box(left, top, right - left, bottom - top).clipped(columns, rows)
        if min(box.width, box.height) >= MIN_BOX_SIDE:
            picked.append(box)
            window.destroy()

    def let_signals_in() -> None:
        window.after(100, let_signals_in)

    canvas.bind("<ButtonPress-1>", press)
    canvas.bind("<B1-Motion>", drag)
    for key in ("<Return>", "<KP_Enter>", "<space>"):
        window.bind(key, accept)
    window.bind("<Escape>", lambda _: window.destroy())
    let_signals_in()
    window.mainloop()
    if not picked:
        raise ValueError("no box was picked")
    return picked[0]
