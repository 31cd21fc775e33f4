import csv
import json
import resource
import signal
from dataclasses import replace

import numpy as np
import pytest
from formats.table_samples import read_table

from nino_pose_verify.data.samples import Event, SampleBatch
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.tables.layouts.sampler import RecordingWriter
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.row_log import joined
from nino_pose_verify.settings import Settings

SETTINGS = Settings(gripper_frame="hand", pose_convention="rep103")


def batch(first=0, count=5, frame="world"):
    rng = np.random.default_rng(first)
    return SampleBatch(
        1_700_000_000_000_000_001 + np.arange(first, first + count) * 10**8,
        Pose(rng.normal(size=(count, 3)), rng.normal(size=(count, 4))),
        np.array([frame] * count, dtype=object),
    )


def record(folder, *batches, **settings):
    with RecordingWriter(folder, SETTINGS.replace(**settings)) as writer:
        for each in batches:
            writer.write(each)
    return folder / "poses.csv"


def rows_of(path):
    return list(csv.DictReader(line for line in path.read_text().split("\n") if line[:1] != "#"))


@pytest.mark.parametrize("convention", ["rep103", "gltf", "unity", "gltf_authored"])
def test_a_recording_reads_back_exactly_in_ros_axes(tmp_path, convention):
    samples = joined(batch(), [batch(5, frame="odom")])
    record(tmp_path, samples[:5], samples[:0], samples[5:], pose_convention=convention)
    recording = read_table(tmp_path, Settings())
    stream = recording.reported
    assert (recording.kind, recording.gripper_frame, stream.units) == ("sampler", "hand", "m")
    assert not recording.streams
    assert stream.stamps_ns.tolist() == samples.stamps_ns.tolist()
    assert stream.position.tolist() == samples.poses.position_m.tolist()
    assert stream.quaternion.tolist() == samples.poses.quaternion_xyzw.tolist()
    assert stream.frames.tolist() == ["world"] * 5 + ["odom"] * 5


def test_the_file_holds_the_convention_and_the_gaze(tmp_path):
    samples = replace(
        batch(count=1),
        poses=Pose([[1, 2, 3]], [0.6, 0, 0, 0.8]),
        gaze=Pose([[4, 5, 6]]),
        gaze_is_gripper=np.array([True]),
    )
    path = record(tmp_path, samples, pose_convention="unity", gaze_frame="head_optical")
    (row,) = rows_of(path)
    pose = ["x", "y", "z", "qx", "qy", "qz", "qw"]
    assert [float(row[name]) for name in pose] == [-2, 3, 1, 0, 0, 0.6, -0.8]
    gaze = Pose.from_values([float(row[f"gaze_{name}"]) for name in pose])
    # This optical frame looks along ROS's z, which is Unity's y.
    assert gaze.transform_points([0, 0, 1]) == pytest.approx([-5, 7, 4])
    assert row["gaze_is_gripper"] == "1"
    assert "# pose_convention: unity\n" in path.read_text()


@pytest.mark.parametrize("name", ["=SUM(1,2)", "-a", 'a"b;c', "100%20", "#1", "手"])
def test_odd_names_survive_and_stay_text(tmp_path, name):
    path = record(tmp_path, batch(frame=name + "\n x"), gripper_frame=name)
    recording = read_table(path, Settings())
    assert (recording.gripper_frame, recording.reported.frames[0]) == (name, name + "\n x")
    assert rows_of(path)[0]["reference_frame"][0] not in "=+-@"


def test_events_are_a_line_each(tmp_path):
    events = (Event(np.int64(5), "jump", {"distance_m": 0.7}), Event(6, "other", {"to": "a\nb"}))
    record(tmp_path, replace(batch(), events=events))
    assert [json.loads(line) for line in (tmp_path / "events.jsonl").read_text().splitlines()] == [
        {"stamp_ns": 5, "event": "jump", "distance_m": 0.7},
        {"stamp_ns": 6, "event": "other", "to": "a\nb"},
    ]


def test_what_is_written_can_be_read_before_the_writer_closes(tmp_path):
    with RecordingWriter(tmp_path, SETTINGS) as writer:
        assert len(read_table(tmp_path, Settings()).reported) == 0
        writer.write(batch())
        assert len(read_table(tmp_path, Settings()).reported) == 5


def test_a_recording_cut_anywhere_in_its_last_line_opens(tmp_path):
    path = record(tmp_path, batch())
    whole = path.read_bytes()
    for cut in range(whole.rindex(b"\n", 0, -1) + 2, len(whole), 5):
        path.write_bytes(whole[:cut])
        recording = read_table(path, Settings())
        assert (len(recording.reported), recording.incomplete) == (4, True)


def test_a_full_disk_leaves_no_torn_line(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    with RecordingWriter(tmp_path, SETTINGS) as writer:
        writer.write(batch())
        room = (tmp_path / "poses.csv").stat().st_size + 200
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
            with pytest.raises(OSError, match="too large"):
                writer.write(batch(5))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            signal.signal(signal.SIGXFSZ, handler)
        writer.write(batch(10))
    stamps_ns = read_table(tmp_path, Settings()).reported.stamps_ns
    assert stamps_ns.tolist() == [*batch().stamps_ns, *batch(10).stamps_ns]


@pytest.mark.parametrize("name", ["poses.csv", "events.jsonl"])
def test_nothing_is_written_over(tmp_path, name):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(FileExistsError):
        RecordingWriter(tmp_path, SETTINGS)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "earlier"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format_version: 1", "format_version: 2", "format version 2, .* Update"),
        ("# pose_convention: rep103\n", "", "pose_convention"),
        ("units: m", "units: mm", "units"),
    ],
)
def test_a_header_that_cannot_be_trusted_is_refused(tmp_path, old, new, message):
    path = record(tmp_path, batch())
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_table(path, Settings())
