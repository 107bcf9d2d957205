"""Measure trackers on labelled sequences: plan the trials, run them, report."""
