"""Boxes, pixels and cameras. Knows nothing of tracking."""
