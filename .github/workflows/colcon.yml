name: colcon

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy]
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container: ros:${{ matrix.distro }}-ros-base
    defaults:
      run:
        shell: bash
    env:
      DEBIAN_FRONTEND: noninteractive
      NINO_REQUIRE_ROS: "1"
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/nino_pose_verify

      - name: Install the dependencies
        run: |
          apt-get update
          apt-get install -y python3-venv
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install -y --from-paths src --ignore-src --rosdistro "$ROS_DISTRO"
          python3 -m venv --system-site-packages ~/nino
          ~/nino/bin/python -m pip install rosbags mcap c3d

      - name: Build
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          ~/nino/bin/python -m colcon build

      - name: Test
        run: |
          # shellcheck source=/dev/null
          source install/setup.bash
          nino-verify --help
          ~/nino/bin/python -m colcon test --event-handlers console_direct+ \
            --return-code-on-test-failure
          colcon test-result --verbose
