"""The parts of `roi_selector`, which turns a drag or two clicks into a box."""
