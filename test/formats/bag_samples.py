"""Messages and bags made by rosbags, and small recordings, for the tests of bags and messages."""

from dataclasses import replace
from functools import cache

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.base import Nodetype

from nino_pose_verify.formats.bags.writer import Channel, channels_of
from nino_pose_verify.formats.messages.encode import Series

TF = "tf2_msgs/msg/TFMessage"
POSE = "geometry_msgs/msg/PoseStamped"
JOINTS = "sensor_msgs/msg/JointState"
STRING = "std_msgs/msg/String"
RIGID = "mocap4r2_msgs/msg/RigidBodies"
NAMED = "motion_capture_tracking_interfaces/msg/NamedPoseArray"
NAMED_V2, OLD_RIGID, OLD_SINGLE = (
    NAMED + "V2",
    "mocap_msgs/msg/RigidBodies",
    "mocap_msgs/msg/RigidBody",
)
BODY_TYPES = [RIGID, OLD_RIGID, OLD_SINGLE, NAMED, NAMED_V2]

MOCAP_DEFINITIONS = {
    OLD_RIGID: "std_msgs/Header header\nuint32 frame_number\nmocap4r2_msgs/RigidBody[] rigidbodies",
    OLD_SINGLE: (
        "std_msgs/Header header\nuint32 frame_number\n"
        "string rigid_body_name\nmocap4r2_msgs/Marker[] markers\ngeometry_msgs/Pose pose"
    ),
    NAMED_V2: (
        "std_msgs/Header header\nuint64 timestamp\nLatencyInfo[] latencies\nNamedPose[] poses"
    ),
    "motion_capture_tracking_interfaces/msg/LatencyInfo": "string source\nfloat32 latency",
    RIGID: "std_msgs/Header header\nuint32 frame_number\nRigidBody[] rigidbodies",
    "mocap4r2_msgs/msg/RigidBody": (
        "string rigid_body_name\nMarker[] markers\ngeometry_msgs/Pose pose"
    ),
    "mocap4r2_msgs/msg/Marker": (
        "int8 id_type\nint32 marker_index\nstring marker_name\ngeometry_msgs/Point translation"
    ),
    NAMED: "std_msgs/Header header\nNamedPose[] poses",
    "motion_capture_tracking_interfaces/msg/NamedPose": "string name\ngeometry_msgs/Pose pose",
}

START_NS = 1_700_000_000 * 10**9
STEP_NS = 10**7

#: Several of equal length, so that equal sizes hide different layouts.
NAMES = ["", "a", "b", "ab", "ba", "hand", "head", "/odom", "größe", "a_much_longer_name"]


@cache
def store(ros1=False):
    if not ros1:
        types = get_typestore(Stores.ROS2_JAZZY)
        for name, definition in MOCAP_DEFINITIONS.items():
            types.register(get_types_from_msg(definition, name))
        return types
    types = get_typestore(Stores.ROS1_NOETIC)
    types.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF))
    mocap = {n: d for n, d in store().fielddefs.items() if n.startswith(("mocap", "motion"))}
    types.register(mocap)
    return types


def random_message(rng, message_type, ros1=False):
    """Fill a message of any type from its definition."""
    types = store(ros1)

    def value(kind, detail):
        if kind == Nodetype.NAME:
            return random_message(rng, detail, ros1)
        if kind == Nodetype.BASE:
            if detail[0] == "string":
                return NAMES[rng.integers(len(NAMES))]
            if detail[0] == "float64":
                return rng.normal()
            return int(rng.integers(100 if detail[0] == "int8" else 10**9))
        item, size = detail
        items = [value(*item) for _ in range(size or rng.integers(4))]
        return np.array(items) if item[1] == ("float64", 0) else items

    fields = types.fielddefs[message_type][1]
    return types.types[message_type](**{name: value(*field) for name, field in fields})


def serialize(message, wire="little"):
    if wire == "ros1":
        return bytes(store(True).serialize_ros1(message, message.__msgtype__))
    little = wire == "little"
    return bytes(store().serialize_cdr(message, message.__msgtype__, little_endian=little))


def make(message_type, *fields, ros1=False):
    return store(ros1).types[message_type](*fields)


def header(stamp_ns, frame):
    stamp = make("builtin_interfaces/msg/Time", *divmod(stamp_ns, 10**9))
    return make("std_msgs/msg/Header", stamp, frame)


def pose(x, w=1.0, kind="Pose"):
    position = make(f"geometry_msgs/msg/{'Point' if kind == 'Pose' else 'Vector3'}", x, 0.0, 0.0)
    rotation = make("geometry_msgs/msg/Quaternion", 0.0, 0.0, 0.0, w)
    return make(f"geometry_msgs/msg/{kind}", position, rotation)


def tf_message(stamp_ns, *links, x=0.0):
    stamped = "geometry_msgs/msg/TransformStamped"
    transform = pose(x, kind="Transform")
    return make(TF, [make(stamped, header(stamp_ns, p), c, transform) for p, c in links])


def pose_message(stamp_ns, x=0.0):
    return make(POSE, header(stamp_ns, "mocap"), pose(x))


def named_poses(stamp_ns, **poses):
    named = [make(NAMED.removesuffix("Array"), name, each) for name, each in poses.items()]
    return make(NAMED, header(stamp_ns, "mocap"), named)


def joint_message(stamp_ns, **positions):
    values, none = np.array(list(positions.values()), dtype=float), np.empty(0)
    return make(JOINTS, header(stamp_ns, ""), list(positions), values, none, none)


def robot_messages(rows):
    """Yield a topic and a message. In row i the stamp is i steps from the start, and x is i."""
    for i in rows:
        stamp_ns = START_NS + i * STEP_NS
        if i == 0:
            yield "/tf_static", tf_message(0, ("arm", "gripper"), ("world", "base"))
        yield "/tf", tf_message(stamp_ns, ("base", "arm"), ("base", "head"), x=float(i))
        yield "/mocap", pose_message(stamp_ns, float(i))
        yield "/joint_states", joint_message(stamp_ns, elbow=i)


def record(path, messages, storage="mcap", compression="none"):
    """Write (topic, message) pairs. Bytes take the type of the topic's earlier messages."""
    writer = Writer(path, version=8, storage_plugin=StoragePlugin[storage.upper()])
    writer.set_compression(CompressionMode[compression.upper()], CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for arrival_ns, (topic, message) in enumerate(messages, 1):
            if topic not in connections:
                kind = message.__msgtype__
                connections[topic] = writer.add_connection(topic, kind, typestore=store())
            raw = message if isinstance(message, bytes) else serialize(message)
            writer.write(connections[topic], arrival_ns, raw)
    return path


def pose_messages(kind, streams):
    """Yield messages of any pose type. Named bodies share their stamps, and NaN leaves one out."""

    def seen(stream, row, shape="Pose", vector="Point"):
        quaternion = np.full(4, np.nan) if stream.quaternion is None else stream.quaternion[row]
        position = make(f"geometry_msgs/msg/{vector}", *stream.position[row])
        rotation = make("geometry_msgs/msg/Quaternion", *quaternion)
        return make(f"geometry_msgs/msg/{shape}", position, rotation)

    def fields(row):
        shown = [each for each in streams if not np.isnan(each.position[row]).all()]
        if kind == OLD_SINGLE:
            return row, shown[0].body, [], seen(shown[0], row)
        if kind in (RIGID, OLD_RIGID):
            body = "mocap4r2_msgs/msg/RigidBody"
            return row, [make(body, each.body, [], seen(each, row)) for each in shown]
        if kind in (NAMED, NAMED_V2):
            body = NAMED.removesuffix("Array")
            poses = [make(body, each.body, seen(each, row)) for each in shown]
            return (poses,) if kind == NAMED else (row, [], poses)
        (stream,) = streams
        X = seen(stream, row)
        uncertain = make("geometry_msgs/msg/PoseWithCovariance", X, np.zeros(36))
        return {
            "PointStamped": (X.position,),
            "PoseWithCovarianceStamped": (uncertain,),
            "TransformStamped": (stream.body, seen(stream, row, "Transform", "Vector3")),
            "Odometry": (stream.body, uncertain, twist),
        }[kind.rpartition("/")[2]]

    twist = random_message(np.random.default_rng(0), "geometry_msgs/msg/TwistWithCovariance")
    frames = streams[0].frames
    for row, stamp_ns in enumerate(streams[0].stamps_ns.tolist()):
        frame = "" if frames is None else frames[row]
        yield serialize(make(kind, header(stamp_ns, frame), *fields(row)))


def channels(recording):
    """Return a recording's channels, with each pose topic of the type that the recording states."""
    kinds = {name: each.type for name, each in recording.topics.items() if each.type != POSE}
    kinds = {each.topic: kinds[each.topic] for each in recording.streams if each.topic in kinds}
    others = [stream for stream in recording.streams if stream.topic not in kinds]
    found = list(channels_of(replace(recording, streams=others)))
    for topic, kind in kinds.items():
        streams = [stream for stream in recording.streams if stream.topic == topic]
        times_ns = np.maximum.accumulate(streams[0].stamps_ns)
        found.append(Channel(topic, kind, Series(times_ns, pose_messages(kind, streams))))
    return found


def write_channels(path, recording):
    """Write `channels` as a bag, in the order of their times."""
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        messages = []
        for topic, kind, series, _ in channels(recording):
            connection = writer.add_connection(topic, kind, typestore=store())
            timed = zip(series.times_ns.tolist(), series.messages, strict=True)
            messages += [(connection, time_ns, raw) for time_ns, raw in timed]
        for message in sorted(messages, key=lambda each: each[1]):
            writer.write(*message)


def copy_bag(source, target, storage):
    """Copy a bag into another storage, with its times and QoS."""
    plugin = StoragePlugin[storage.upper()]
    with AnyReader([source]) as reader, Writer(target, version=8, storage_plugin=plugin) as writer:
        connections = {
            each.id: writer.add_connection(
                each.topic,
                each.msgtype,
                typestore=store(),
                offered_qos_profiles=each.ext.offered_qos_profiles,
            )
            for each in reader.connections
        }
        for connection, time_ns, raw in reader.messages():
            writer.write(connections[connection.id], time_ns, raw)


def edge(recording, child):
    [found] = [each for each in recording.transforms if each.child == child]
    return found


def surviving_rows(recording):
    """Return the rows of `robot_messages` on /mocap, checking that every value read is right."""
    moving = [each for each in recording.transforms if not each.static]
    for each in (*moving, *recording.streams):
        assert np.array_equal(each.stamps_ns, START_NS + each.position[:, 0].astype(int) * STEP_NS)
        assert (each.quaternion == [0, 0, 0, 1]).all()
    return [int(x) for stream in recording.streams for x in stream.position[:, 0]]


def mutated(rng, data):
    """Return ``data`` cut, lengthened, or with some bytes overwritten."""
    data, at = bytearray(data), rng.integers(len(data))
    kind = rng.integers(5)
    if kind == 0:
        del data[at:]
    elif kind == 1:
        data[at:at] = rng.bytes(rng.integers(1, 30))
    elif kind == 2:
        data[at : at + 4] = b"\xff" * 4
    elif kind == 3:
        data[at : at + 64] = bytes(len(data[at : at + 64]))
    else:
        for at in rng.integers(len(data), size=1 + len(data) // 500):
            data[at] = rng.integers(256)
    return bytes(data)
