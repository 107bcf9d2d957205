"""What is written once above the algorithms: the track, its loss and its recovery."""
