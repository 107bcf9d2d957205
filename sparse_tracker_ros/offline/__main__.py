"""`python -m sparse_tracker_ros.offline` is `sparse-tracker`, without an install."""

import sys

from sparse_tracker_ros.offline.cli import main

sys.exit(main())
