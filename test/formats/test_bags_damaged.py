"""Damaged bags give what survives and say so, or a clear error."""

import shutil
import sqlite3
from contextlib import closing, suppress

import numpy as np
import pytest
import yaml
from formats import bag_samples as samples
from formats.bag_samples import edge, record, robot_messages, surviving_rows
from mcap.reader import make_reader
from mcap.writer import CompressionType, IndexType, Writer
from rosbags.rosbag1 import Writer as Ros1Writer

from nino_pose_verify import Settings, verify
from nino_pose_verify.cli.main import main
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.bags.files import is_bag
from nino_pose_verify.formats.bags.reader import read_bag
from nino_pose_verify.formats.bags.topics import Selection

ROWS = list(range(300))
storages = pytest.mark.parametrize("storage", ["mcap", "sqlite3"])


def write_mcap(path, messages, **options):
    """Write with the mcap library, in small chunks with checksums."""
    with path.open("wb") as file:
        writer = Writer(file, **{"chunk_size": 4000, **options})
        writer.start("ros2")
        channels = {}
        for arrival_ns, (topic, message) in enumerate(messages):
            if topic not in channels:
                schema = writer.register_schema(message.__msgtype__, "ros2msg", b"")
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            writer.add_message(channels[topic], arrival_ns, samples.serialize(message), arrival_ns)
        writer.finish()
    return path


def chunks_of(path):
    with path.open("rb") as file:
        return make_reader(file).get_summary().chunk_indexes


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def cut(path, size):
    path.write_bytes(path.read_bytes()[: int(size)])


def storage_file(folder):
    [file] = [file for file in folder.iterdir() if file.name != "metadata.yaml"]
    return file


def write_metadata(folder, names, count=None):
    information = {"relative_file_paths": names, "message_count": count}
    (folder / "metadata.yaml").write_text(yaml.dump({"rosbag2_bagfile_information": information}))


@pytest.fixture
def split(tmp_path):
    """Twelve parts of two rows each, so that the order of names is not that of numbers."""
    names = [f"run_{i}.mcap" for i in range(12)]
    for i, name in enumerate(names):
        write_mcap(tmp_path / name, robot_messages([2 * i, 2 * i + 1]))
    write_metadata(tmp_path, names, 1 + 24 * 3)
    return tmp_path


def assert_incomplete(recording, words):
    assert recording.incomplete
    assert words in " ".join(recording.notes)


@pytest.mark.parametrize(
    "options",
    [
        {"compression": CompressionType.ZSTD},
        {"compression": CompressionType.LZ4},
        {"compression": CompressionType.NONE},
        {"use_chunking": False},
        {"use_statistics": False, "index_types": IndexType.NONE},
        {"repeat_channels": False, "repeat_schemas": False},
    ],
    ids=str,
)
def test_an_mcap_reads_whole_and_gives_its_start_when_cut(tmp_path, options):
    path = write_mcap(tmp_path / "run.mcap", robot_messages(ROWS), **options)
    whole = read_bag(path)
    assert (surviving_rows(whole), whole.incomplete) == (ROWS, False)
    assert whole.topics["/joint_states"].count == len(ROWS)

    cut(path, path.stat().st_size * 0.6)
    recording = read_bag(path)
    rows = surviving_rows(recording)
    assert 150 < len(rows) < 250 and rows == ROWS[: len(rows)]
    assert recording.topics["/mocap"].count == len(rows)
    assert edge(recording, "gripper").static
    assert_incomplete(recording, "run.mcap is cut short")


def test_the_start_of_a_cut_chunk_survives(tmp_path):
    path = record(tmp_path / "run", robot_messages(ROWS))
    [chunk] = chunks_of(storage_file(path))
    cut(storage_file(path), chunk.chunk_start_offset + chunk.chunk_length / 2)
    recording = read_bag(path)
    assert 140 < len(surviving_rows(recording)) <= 150
    assert_incomplete(recording, "counts 901 messages")


@pytest.mark.parametrize("where", [0, 5, 2000], ids=["opcode", "length", "contents"])
def test_a_damaged_chunk_is_left_out_and_the_rest_is_read(tmp_path, where):
    path = write_mcap(tmp_path / "run.mcap", robot_messages(ROWS), compression=CompressionType.NONE)
    overwrite(path, chunks_of(path)[3].chunk_start_offset + where, b"\x77")
    recording = read_bag(path)
    rows = surviving_rows(recording)
    assert 285 < len(rows) < 300 and rows[-1] == 299
    assert_incomplete(recording, "run.mcap is damaged")


def test_chunks_without_a_selected_topic_are_not_read(tmp_path):
    images = [("/image", samples.make(samples.STRING, "x" * 5000))] * 3
    path = write_mcap(tmp_path / "run.mcap", [*images, *robot_messages(range(3))])
    overwrite(path, chunks_of(path)[1].chunk_start_offset + 55, b"\x77" * 8)
    recording = read_bag(path)
    assert (surviving_rows(recording), recording.incomplete) == ([0, 1, 2], False)


@pytest.mark.parametrize("extra_bytes", [0, 1000])
def test_a_cut_db3_gives_its_start(tmp_path, extra_bytes):
    path = record(tmp_path / "run", robot_messages(ROWS), "sqlite3")
    cut(storage_file(path), storage_file(path).stat().st_size // 8192 * 4096 + extra_bytes)
    recording = read_bag(path)
    rows = surviving_rows(recording)
    assert 80 < len(rows) < 200 and rows == ROWS[: len(rows)]
    assert_incomplete(recording, "run.db3 is cut short")


def test_a_db3_is_read_on_after_a_damaged_page(tmp_path):
    file = storage_file(record(tmp_path / "run", robot_messages(ROWS), "sqlite3"))
    middle = samples.serialize(samples.pose_message(samples.START_NS + 150 * samples.STEP_NS, 150))
    overwrite(file, file.read_bytes().index(middle) // 4096 * 4096, bytes(4096))
    recording = read_bag(file)
    rows = surviving_rows(recording)
    assert 270 < len(rows) < 300 and rows[-1] == 299
    assert_incomplete(recording, "run.db3 is damaged")


def test_the_log_of_a_killed_recorder_is_read_and_left_alone(tmp_path):
    file = storage_file(record(tmp_path / "run", robot_messages(range(2)), "sqlite3"))
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute(
            "INSERT INTO messages (topic_id, timestamp, data) "
            "SELECT id, 99, ? FROM topics WHERE name = '/mocap'",
            [samples.serialize(samples.pose_message(samples.START_NS + 2 * samples.STEP_NS, 2))],
        )
        killed = shutil.copytree(
            file.parent, tmp_path / "killed", ignore=lambda *_: ["metadata.yaml"]
        )
    before = {each: each.read_bytes() for each in killed.iterdir()}
    assert surviving_rows(read_bag(killed)) == [0, 1, 2]
    assert {each: each.read_bytes() for each in killed.iterdir()} == before


@storages
def test_a_cut_compressed_file_gives_its_start(tmp_path, storage):
    path = record(tmp_path / "run", robot_messages(range(2000)), storage, "file")
    cut(storage_file(path), storage_file(path).stat().st_size * 0.5)
    recording = read_bag(path)
    assert 300 < len(surviving_rows(recording)) < 2000
    assert_incomplete(recording, "zstd is cut short")


@storages
@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "metadata.yaml is missing"),
        ("", "cannot be read"),
        ("{[", "cannot be read"),
        ("- " * 2000, "cannot be read"),
        ("rosbag2_bagfile_information: {relative_file_paths: 3}", "cannot be read"),
        ("rosbag2_bagfile_information: {relative_file_paths: [old.db3]}", "lists 'old.db3'"),
    ],
    ids=["missing", "empty", "not yaml", "deep", "wrong type", "renamed"],
)
def test_a_bag_reads_without_sound_metadata(tmp_path, storage, text, words):
    path = record(tmp_path / "run", robot_messages(range(5)), storage, "message")
    (path / "metadata.yaml").unlink()
    if text is not None:
        (path / "metadata.yaml").write_text(text)
    recording = read_bag(path)
    assert is_bag(path)
    assert surviving_rows(recording) == ROWS[:5]
    assert_incomplete(recording, words)


def test_a_db3_is_incomplete_only_away_from_its_metadata(tmp_path):
    file = storage_file(record(tmp_path / "run", robot_messages(range(5)), "sqlite3"))
    assert not read_bag(file).incomplete
    recording = read_bag(file.rename(tmp_path / "run.db3"))
    assert surviving_rows(recording) == ROWS[:5]
    assert_incomplete(recording, "has no metadata.yaml")


def test_a_split_bag_reads_in_order_with_or_without_metadata(split):
    recording = read_bag(split)
    assert (surviving_rows(recording), recording.incomplete) == (ROWS[:24], False)
    assert edge(recording, "gripper").static
    (split / "metadata.yaml").unlink()
    assert surviving_rows(read_bag(split)) == ROWS[:24]


@pytest.mark.parametrize("with_metadata", [True, False])
def test_a_missing_part_and_a_part_alone_are_named(split, with_metadata):
    (split / "run_1.mcap").unlink()
    if not with_metadata:
        (split / "metadata.yaml").unlink()
    recording = read_bag(split)
    assert surviving_rows(recording) == ROWS[:2] + ROWS[4:24]
    assert_incomplete(recording, "missing: 'run_1.mcap'" if with_metadata else "missing: '1'")

    recording = read_bag(split / "run_2.mcap")
    assert surviving_rows(recording) == [4, 5]
    assert_incomplete(recording, "one part of a split bag")


def test_an_empty_part_is_left_out_and_an_unlisted_one_is_read(split):
    (split / "run_11.mcap").write_bytes(b"")
    write_metadata(split, [f"run_{i}.mcap" for i in range(12) if i != 3])
    recording = read_bag(split)
    assert surviving_rows(recording) == ROWS[:22]
    assert_incomplete(recording, "run_11.mcap is empty")
    assert_incomplete(recording, "leaves out 'run_3.mcap'")


def test_unrelated_recordings_in_one_folder_are_not_joined(tmp_path):
    for name in ("monday.mcap", "tuesday.mcap"):
        write_mcap(tmp_path / name, robot_messages(range(1)))
    with pytest.raises(InputError, match=r"several recordings: 'monday\.mcap', 'tuesday\.mcap'"):
        read_bag(tmp_path)


def test_undecodable_messages_are_counted_and_left_out(tmp_path):
    junk = [("/mocap", b""), ("/tf", b"\x00\x01\x00\x00\xff\xff\xff\xff"), ("/mocap", b"junk")]
    messages = [*robot_messages(range(7)), *junk, *robot_messages(range(7, 20))]
    recording = read_bag(record(tmp_path / "run", messages))
    assert surviving_rows(recording) == ROWS[:20]
    assert len(edge(recording, "arm").stamps_ns) == 20
    assert_incomplete(recording, "2 of the 22 messages on /mocap cannot be decoded")
    assert_incomplete(recording, "1 of the 21 messages on /tf cannot be decoded")


def write_ros1(path, compression=None):
    rng = np.random.default_rng(0)
    writer = Ros1Writer(path)
    if compression:
        writer.set_compression(Ros1Writer.CompressionFormat[compression.upper()])
    with writer:
        connection = writer.add_connection("/tf", samples.TF, typestore=samples.store(True))
        for i in range(10):
            message = samples.random_message(rng, samples.TF, ros1=True)
            writer.write(connection, i, samples.serialize(message, "ros1"))
    return path


def test_a_cut_ros1_bag_names_its_remedy(tmp_path):
    cut(write_ros1(tmp_path / "old.bag"), 5000)
    with pytest.raises(InputError, match="rosbag reindex"):
        read_bag(tmp_path / "old.bag")


FEW = list(robot_messages(range(20)))
FUZZED = {
    "mcap": lambda path: storage_file(record(path, FEW)),
    "mcap zstd": lambda path: write_mcap(path, FEW),
    "mcap lz4": lambda path: write_mcap(path, FEW, compression=CompressionType.LZ4),
    "mcap unchecked": lambda path: write_mcap(path, FEW, enable_crcs=False),
    "db3": lambda path: storage_file(record(path, FEW, "sqlite3")),
    "db3 messages": lambda path: storage_file(record(path, FEW, "sqlite3", "message")),
    "zstd file": lambda path: storage_file(record(path, FEW, "sqlite3", "file")),
    "metadata": lambda path: record(path, FEW) / "metadata.yaml",
    "ros1": write_ros1,
    "ros1 bz2": lambda path: write_ros1(path, "bz2"),
    "ros1 lz4": lambda path: write_ros1(path, "lz4"),
}


@pytest.mark.parametrize("kind", FUZZED)
def test_fuzzed_files_are_read_or_refused(tmp_path, kind):
    file = FUZZED[kind](tmp_path / "run")
    whole, rng = file.read_bytes(), np.random.default_rng(3)
    read = 0
    for _ in range(80):
        file.write_bytes(samples.mutated(rng, whole))
        with suppress(InputError):
            read += bool(read_bag(file, Selection(joint_states_topic="/joint_states")).topics)
    assert read


@pytest.mark.parametrize("command", ["verify", "calibrate", "convert", "sample", "fk"])
def test_a_refusal_begins_with_the_damage(tmp_path, capsys, command):
    file = storage_file(
        samples.record(tmp_path / "bag", samples.robot_messages(range(3)), "sqlite3")
    )
    with closing(sqlite3.connect(file)) as database:
        (page,) = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'messages'")
    cut(file, (page[0] - 1) * 4096)
    more = ["--out", str(tmp_path / "out")] * (command != "fk")
    assert main([command, str(file), "--pose-convention", "rep103", *more]) == 2
    said = capsys.readouterr().err
    assert said.startswith(f"error: {file.name} is cut short")
    assert "has no tf" not in said


def test_a_chunk_over_the_limit_is_named(tmp_path):
    path = write_mcap(tmp_path / "a.mcap", samples.robot_messages(range(3)))
    overwrite(path, chunks_of(path)[0].chunk_start_offset + 25, (2**31).to_bytes(8, "little"))
    with pytest.raises(InputError, match=r"^a.mcap .* a chunk over the limit of 1 GiB"):
        verify(path)


def test_two_recordings_with_newer_part_names_are_not_joined(tmp_path):
    for hour in (10, 11):
        write_mcap(tmp_path / f"0_run_2026_01_05-{hour}_00_00.mcap", samples.robot_messages([0]))
    with pytest.raises(InputError, match="several recordings"):
        read_bag(tmp_path)


def test_a_topic_of_another_type_is_told_which_types_are_read(tmp_path):
    path = write_mcap(tmp_path / "a.mcap", samples.robot_messages(range(3)))
    with pytest.raises(InputError, match=r"is a sensor_msgs/msg/JointState.*NamedPoseArrayV2"):
        verify(path, Settings(gripper_frame="gripper", mocap_topic="/joint_states"))
