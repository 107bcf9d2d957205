"""The picture as a flat point cloud, since only rviz's 3-D view reports the mouse."""

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from sparse_tracker_ros.jit import Pixels
from sparse_tracker_ros.nodes.selector.picture import HEIGHT, WIDTH, Spot

# config/tracker.rviz repeats both. As rviz's fixed frame, this one needs no TF.
FRAME_ID = "roi_selector"
METRES_PER_PIXEL = 0.01


def spot_at(point: Point) -> Spot:
    """The place in the picture under a point that rviz reported."""
    return WIDTH / 2 + point.x / METRES_PER_PIXEL, HEIGHT / 2 - point.y / METRES_PER_PIXEL


class PictureCloud:
    """One point at the centre of each pixel, about the origin, to be seen from above."""

    def __init__(self) -> None:
        self._points = np.zeros((HEIGHT, WIDTH, 4), "<f4")
        self._points[..., 0] = (np.arange(WIDTH) + 0.5 - WIDTH / 2) * METRES_PER_PIXEL
        self._points[..., 1] = (HEIGHT / 2 - np.arange(HEIGHT)[:, None] - 0.5) * METRES_PER_PIXEL
        self._fields = [
            PointField(name=name, offset=4 * index, datatype=PointField.FLOAT32, count=1)
            for index, name in enumerate(("x", "y", "z", "rgb"))
        ]

    def message(self, pixels: Pixels, stamp: Time) -> PointCloud2:
        # A little-endian 0x00RRGGBB has its bytes in OpenCV's order.
        self._points.view(np.uint8)[..., 12:15] = pixels
        cloud = PointCloud2(
            header=Header(stamp=stamp, frame_id=FRAME_ID),
            height=HEIGHT,
            width=WIDTH,
            fields=self._fields,
            point_step=self._points.strides[1],
            row_step=self._points.strides[0],
            is_dense=True,
        )
        cloud.data.frombytes(self._points.data.cast("B"))
        return cloud
