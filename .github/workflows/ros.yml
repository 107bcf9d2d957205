name: ROS 2

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  colcon:
    name: ${{ matrix.distro }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container:
      image: ros:${{ matrix.distro }}-ros-base
      # Docker's 64 MB of shared memory cannot hold a 32 MiB DDS segment for each node.
      options: --shm-size 2g
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, kilted]
    env:
      DEBIAN_FRONTEND: noninteractive
      PACKAGE: src/sparse_tracker_ros
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: ${{ env.PACKAGE }}
          persist-credentials: false

      - name: Install dependencies as on a robot
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          apt-get update
          apt-get install --yes python3-venv
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths src --ignore-src --default-yes
          "$PACKAGE/scripts/setup" --test

      - name: colcon build
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          "$PACKAGE/.venv/bin/python" -m colcon build

      - name: colcon test
        run: |
          source install/setup.bash
          # Without it, the decoder's comparison with cv_bridge would be skipped.
          "$PACKAGE/.venv/bin/python" -c 'import cv_bridge'
          "$PACKAGE/.venv/bin/python" -m colcon test \
            --return-code-on-test-failure --event-handlers console_direct+

      - name: The launch file, on the camera node and on a bag
        run: |
          source install/setup.bash
          "$PACKAGE/.ci/check-launch"
