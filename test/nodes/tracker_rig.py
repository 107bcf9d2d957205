"""A tracker_node in its own process, with a camera before it and a listener behind."""

from diagnostic_msgs.msg import DiagnosticArray
from sample_frames import stamp_of, view
from sensor_msgs.msg import CompressedImage, Image, RegionOfInterest
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D, Detection2DArray

from sparse_tracker_ros.nodes import messages
from sparse_tracker_ros.nodes.subscriptions import LATCHED
from sparse_tracker_ros.vision.boxes import Box


def header_at(stamp):
    return Header(stamp=messages.stamp_message(stamp), frame_id="cam")


def whole(box):
    return Box(*map(round, box))


def as_text(box):
    return ",".join(map(str, box))


def box_in(array):
    return messages.detection_box(array.detections[0]) if array.detections else None


class Rig:
    def __init__(self, ros, parameters=None, camera_qos=10, **options):
        self.ros = ros
        self.process = ros.start("tracker_node", parameters, **options)
        self.states = ros.listen(String, "tracker/state", LATCHED)
        self.arrays = ros.listen(Detection2DArray, "tracker/detections")
        self.detections = ros.listen(Detection2D, "tracker/detection")
        self.roi = ros.publisher(RegionOfInterest, "tracker/roi")
        self.target = ros.publisher(Detection2D, "tracker/target")
        self._diagnostics = ros.listen(DiagnosticArray, "/diagnostics")
        if (parameters or {}).get("image_transport") == "compressed":
            self.camera = ros.publisher(CompressedImage, "image/compressed", camera_qos)
        elif camera_qos:
            self.camera = ros.publisher(Image, "image", camera_qos)
        ros.wait_for(lambda: self.states, "the tracker to be ready")
        self.number = 0

    @property
    def state(self):
        return self.states[-1].data

    def answer(self, message):
        """Publish a frame and return its Detection2DArray."""
        count = len(self.arrays)
        self.camera.publish(message)
        self.ros.wait_for(lambda: len(self.arrays) > count, "the frame's detections")
        assert self.arrays[-1].header == message.header
        return self.arrays[-1]

    def show(self, image, stamp=None):
        """Answer for an array of pixels. Stamps count up at 30 Hz unless one is given."""
        header = self.next_header() if stamp is None else header_at(stamp)
        return self.answer(messages.image_message(header, image))

    def next_header(self):
        self.number += 1
        return header_at(stamp_of(self.number))

    def wrap(self, encoded):
        """A real message from one of `sample_frames`' objects."""
        fields = {name: value for name, value in vars(encoded).items() if name != "data"}
        kind = CompressedImage if "format" in fields else Image
        message = kind(header=self.next_header(), **fields)
        message.data.frombytes(encoded.data)
        return message

    def send_roi(self, box, logs="started on box"):
        x, y, width, height = whole(box)
        roi = RegionOfInterest(x_offset=x, y_offset=y, width=width, height=height)
        self.expect_log(logs, lambda: self.roi.publish(roi))

    def send_target(self, box, stamp=0, track_id="", class_id="", logs="started on box"):
        message = messages.detection_message(header_at(stamp), Box(*box), 1, track_id, class_id)
        self.expect_log(logs, lambda: self.target.publish(message))

    def expect_log(self, text, action):
        count = self.process.log.count(text)
        action()
        self.ros.wait_for(lambda: self.process.log.count(text) > count, f"{text!r} in the log")

    def start_track(self):
        """Start on the scene's first frame, and return the track's id."""
        self.show(view(0).image)
        self.send_roi(view(0).box)
        return self.show(view(0).image).detections[0].id

    def reset(self):
        response = self.ros.call(Trigger, "tracker/reset")
        self.wait_for_state("idle")
        return response

    def wait_for_state(self, state):
        self.ros.wait_for(lambda: self.state == state, f"the state {state}")

    def wait_for_status(self, text=""):
        """The next diagnostic status whose message has this text, and its values."""
        self.ros.spin_for(0.05)
        self._diagnostics.clear()
        name = f"{self.ros.namespace[1:]}/tracker"

        def matching():
            statuses = [status for array in self._diagnostics for status in array.status]
            return [each for each in statuses if each.name == name and text in each.message]

        status = self.ros.wait_for(matching, f"{text!r} in the diagnostics")[-1]
        return status, {pair.key: pair.value for pair in status.values}
