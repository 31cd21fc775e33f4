"""Feed a live run without ROS, and wait for its background work."""

import time
from dataclasses import replace

import numpy as np
from scenarios import (
    bag,
    chunks,
    edge,
    mocap,
    mocap_times,
    ns,
    robot_times,
    shifted,
    wander,
)
from scipy.spatial.transform import Rotation

from nino_pose_verify import Settings, verify


def seconds_of(duration_s, motion=wander, spoil=None, mocap_from_s=-1):
    """Return a chunk for each second, with the poses as a sampler gives them."""
    t, mocap_t = robot_times(duration_s, 20), mocap_times(duration_s, 40)
    seen = mocap(motion, mocap_t[mocap_t > mocap_from_s], 1e-5, spoil)
    _, *parts = chunks(bag([edge(motion, t)], seen), ns(range(duration_s + 1)) - 1)
    return [
        replace(part, reported=mocap(motion, t[np.floor(t) == second], topic=""))
        for second, part in enumerate(parts, start=-1)
    ]


def feed(run, *lab, **more):
    """Feed a second at a time, and yield the rows of each. The last sample waits for mocap."""
    for chunk in seconds_of(*lab, **more):
        run.add(chunk)
        rows = run.advance()
        run.tidy()
        yield rows


def eventually(step):
    deadline_s = time.monotonic() + 60
    while not (value := step()):
        assert time.monotonic() < deadline_s
        time.sleep(0.02)
    return value


def on_disk(run, **stated):
    """Return what verify makes of the folder of a run that has not ended."""

    def caught_up():
        run.advance()
        result = (run.folder.made() / "run.json").exists() and verify(run.folder.made())
        in_force = result and result.settings == run.settings
        return in_force and len(result.rows) == len(run.journal)

    eventually(caught_up)
    return verify(run.folder.made(), Settings.load(**stated))


def lost(start_s, end_s):
    return shifted(np.nan, start_s, end_s)


def from_afar(_, position, quaternion):
    """Mocap's origin is at (1, 2, 0), turned by 90 degrees. The body is 50 mm along x."""
    R_WM, R_WB = Rotation.from_euler("z", 90, degrees=True), Rotation.from_quat(quaternion)
    position[:] = R_WM.inv().apply(position + R_WB.apply([0.05, 0, 0]) - (1, 2, 0))
    quaternion[:] = (R_WM.inv() * R_WB).as_quat()
