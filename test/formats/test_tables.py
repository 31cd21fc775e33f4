import random

import numpy as np
import pytest
from formats import table_samples
from formats.table_samples import angle_to, lost_rows, read, read_table
from scipy.spatial.transform import Rotation

from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.tables.layouts.sampler import poses_text
from nino_pose_verify.settings import Settings

# For each file: its rows, its unit, and how many rows each body has lost.
PUBLIC = {
    "exports/motive-1.21/sample_optitrack_take.csv": (250, "m", {"Rigid Body 1": 0}),
    "exports/motive-1.23/pathviewr_motive_example_data.csv": (
        934, "m", {"device02": 1, "device03": 2, "device05": 186},
    ),
    "exports/qualisys/swing_6D.tsv": (
        904, "mm", {"Upper Leg IMU": 0, "Foot IMU": 7, "Lower Leg IMU": 0},
    ),
    "exports/topic-dump/natnet_rostiago_gripperpose.csv": (3000, None, {"": 0}),
    "exports/tum-euroc/V102.txt": (807, None, {"": 0}),
    "exports/tum-euroc/V102_groundtruth.csv": (4000, "m", {"": 0}),
    "exports/tum-euroc/freiburg1_xyz-groundtruth.txt": (3000, None, {"": 0}),
    "exports/tum-euroc/freiburg1_xyz-rgbdslam.txt": (788, None, {"": 0}),
    "eth-arm/camera.csv": (1703, None, {"": 0}),
    "eth-arm/robot.csv": (2817, None, {"": 0}),
    "talos/left_arm_postures.csv": (56, None, {"waist": 0, "endeffector": 0}),
    "motoman/updated_leica.csv": (587, None, {"leica": 0}),
    "motoman/leica_rep_table1.csv": (18, None, {"leica": 0}),
    "motoman/leica_rep_wall1.csv": (19, None, {"leica": 0}),
}  # fmt: skip


@pytest.mark.parametrize("name", PUBLIC)
def test_public_files_read(shared_data, name):
    rows, units, lost = PUBLIC[name]
    recording = read_table(shared_data / name, Settings())
    assert {stream.body: len(lost_rows(stream)) for stream in recording.streams} == lost
    assert {(len(stream), stream.units) for stream in recording.streams} == {(rows, units)}
    assert recording.kind == ("postures" if name.startswith(("talos", "motoman")) else "table")
    assert not recording.incomplete


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("exports/motive-no-body/test_default.csv", "no rigid body"),
        ("exports/motive-no-body/test_markers_enabled.csv", "no rigid body"),
        ("motoman/dh_right_arm.csv", "found no position"),
    ],
)
def test_public_files_without_poses_are_refused(shared_data, name, message):
    with pytest.raises(InputError, match=message):
        read_table(shared_data / name, Settings())


@pytest.mark.parametrize(
    ("name", "delimiter", "order"),
    [
        ("exports/tum-euroc/V102.txt", None, [4, 5, 6, 7]),
        ("exports/tum-euroc/freiburg1_xyz-groundtruth.txt", None, [4, 5, 6, 7]),
        ("exports/tum-euroc/V102_groundtruth.csv", ",", [5, 6, 7, 4]),
    ],
)
def test_tum_and_euroc_agree_with_numpy(shared_data, name, delimiter, order):
    table = np.loadtxt(shared_data / name, delimiter=delimiter)
    (stream,) = read_table(shared_data / name, Settings()).streams
    np.testing.assert_array_equal(stream.position, table[:, 1:4])
    np.testing.assert_array_equal(stream.quaternion, table[:, order])
    np.testing.assert_allclose(stream.stamps_ns, table[:, 0] * (1 if delimiter else 1e9), 1e-15)


def test_the_qualisys_matrix_agrees_with_the_exports_own_angles(shared_data):
    path = shared_data / "exports/qualisys/swing_6D.tsv"
    yaw_pitch_roll = np.loadtxt(path, skiprows=11, usecols=(35, 36, 37))
    stream = read_table(path, Settings()).streams[2]
    expected = Rotation.from_euler("ZYX", yaw_pitch_roll, degrees=True)
    assert angle_to(stream.quaternion, expected) < 1e-4
    assert stream.stamps_ns[256] == 10**9


def test_the_public_dump_gives_header_stamps(shared_data):
    path = shared_data / "exports/topic-dump/natnet_rostiago_gripperpose.csv"
    secs, nsecs = np.loadtxt(path, np.int64, delimiter=",", skiprows=1, usecols=(4, 5)).T
    (stream,) = read_table(path, Settings()).streams
    assert stream.stamps_ns.tolist() == (secs * 10**9 + nsecs).tolist()
    assert set(stream.frames) == {"world"}


def test_the_motoman_joint_t_is_no_time(shared_data):
    recording = read_table(shared_data / "motoman/updated_leica.csv", Settings())
    assert recording.joints.names[:7] == tuple("ESLURBT")
    assert recording.labels[:2] == ("1", "2")


def test_a_folder_needs_a_recording(tmp_path):
    with pytest.raises(InputError, match="holds no bag and no poses"):
        read_table(tmp_path, Settings())


FUZZED = {
    name: getattr(table_samples, name)
    for name in ("PLAIN", "POSTURES", "MOTIVE", "VICON", "QUALISYS", "ROSTOPIC")
} | {
    "TUM": "0.10 1.00 2.00 3.00 0.00 0.00 0.60 0.80\n" * 3,
    "EULER": "time;x;y;z;roll_deg;pitch;yaw\n10:00:00,5;1,5;2;3;4;5;6\n10:00:01;1;2;3;4;5;6\n",
    "POSES": poses_text(np.arange(3), np.ones((3, 7)), {"gripper_frame": "hand"}),
}
PIECES = [
    *(bytes([each]) for each in b'\n\r\t ,;"#-.e0:()\x00\xff'),
    *(b"nan", b"1e308", b"1e-999", b"9" * 30, b"1e29", b"\xc2\xb2", b"Frame", b"x", b"\xff\xfe"),
]


def mutated(data, rng):
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        end = at + rng.choice([0, 0, 1, 1, 3, 10, 60, len(data)])
        start = rng.randrange(len(data) + 1)
        piece = rng.choice([b"", rng.choice(PIECES), rng.choice(PIECES), data[start : start + 40]])
        data = data[:at] + piece + data[end:]
    return data


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FUZZED)
def test_fuzzing_gives_nothing_worse_than_an_input_error(tmp_path, name):
    rng = random.Random(name)
    outcomes = set()
    for _ in range(250):
        try:
            recording = read(tmp_path, mutated(FUZZED[name].encode(), rng))
        except InputError:
            outcomes.add("refused")
            continue
        outcomes.add("read")
        for stream in recording.streams:
            assert stream.position.shape == (len(stream), 3)
            assert not np.isinf(stream.position).any()
    assert outcomes == {"read", "refused"}
