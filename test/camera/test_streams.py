"""A camera's messages, in bags and in a live run: a picture at each rest."""

import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
from camera.takes import LIMITS, said
from rosbags.typesys import Stores, get_typestore
from scenarios import outcome

import nino_pose_verify as nino
from nino_pose_verify import Settings
from nino_pose_verify.data.pictures import CameraInfo
from nino_pose_verify.data.pose_types import COMPRESSED_IMAGE, IMAGE
from nino_pose_verify.formats.bags.writer import write_bag
from nino_pose_verify.formats.inputs import with_model
from nino_pose_verify.formats.messages.pictures import decode_frames, decode_info
from nino_pose_verify.geometry.arrays import NS_PER_S
from nino_pose_verify.live.calibrating import LiveCalibration
from nino_pose_verify.live.camera_run import CameraRun
from nino_pose_verify.live.run_folder import RunFolder
from nino_pose_verify.live.status import Level
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.report.terminal import summary
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator

ROS2, ROS1 = get_typestore(Stores.ROS2_JAZZY), get_typestore(Stores.ROS1_NOETIC)
GREY = np.repeat(np.arange(40, 220, 30, dtype=np.uint8), 8)[None].repeat(6, axis=0)
WIDE = np.rint(4095 * (GREY / GREY.max()) ** 2.2)
RAW = {
    "mono8": GREY,
    "bayer_grbg8": GREY,
    "rgb8": np.dstack([GREY] * 3),
    "bgra8": np.dstack([GREY, GREY, GREY, 0 * GREY]),
    "yuv422_yuy2": np.dstack([GREY, 0 * GREY]),
    "yuv422": np.dstack([0 * GREY, GREY]),
    "mono16": WIDE.astype(">u2").view(np.uint8),
}


def serialized(store, kind, *fields):
    stamp = store.types["builtin_interfaces/msg/Time"](12, 34)
    header = store.types["std_msgs/msg/Header"](*[7] * (store is ROS1), stamp, "optical")
    serialize = store.serialize_ros1 if store is ROS1 else store.serialize_cdr
    return bytes(serialize(store.types[kind](header, *fields), kind))


@pytest.mark.parametrize("store", [ROS2, ROS1], ids=["ros2", "ros1"])
@pytest.mark.parametrize("encoding", [*RAW, "png"])
def test_every_encoding_gives_the_shades(encoding, store):
    kind, fields = COMPRESSED_IMAGE, ("png", cv2.imencode(".png", GREY)[1].ravel())
    if encoding in RAW:
        rows = np.pad(RAW[encoding].reshape(len(GREY), -1), ((0, 0), (0, 3)))
        kind, fields = IMAGE, (*GREY.shape, encoding, 1, rows.shape[1], rows.ravel())
    (frame,) = decode_frames(kind, "/c", [serialized(store, kind, *fields)], ros1=store is ROS1)
    expected = GREY * (255 / GREY.max() if encoding == "mono16" else 1)
    assert frame.stamp_ns == 12 * NS_PER_S + 34
    np.testing.assert_allclose(frame.grey()[:, 4::8], expected[:, 4::8], atol=2)


@pytest.mark.parametrize(
    ("shape", "encoding", "cause"),
    [
        ((2, 2), "32FC1", "no depth"),
        ((9, 2), "mono8", "as large as it says"),
        ((9000, 9000), "mono8", "megapixels"),
    ],
)
def test_a_bad_image_says_why(shape, encoding, cause):
    message = serialized(ROS2, IMAGE, *shape, encoding, 0, shape[1], np.zeros(16, np.uint8))
    with pytest.raises(nino.InputError, match=cause):
        decode_frames(IMAGE, "/c", [message])


@pytest.mark.parametrize("focal", [900.0, 0.0])
def test_camera_info_counts_only_if_it_is_calibrated(focal):
    K, roi = (
        np.array([focal, 0, 640, 0, focal, 360, 0, 0, 1]),
        ROS2.types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False),
    )
    fields = 720, 1280, "plumb_bob", np.zeros(5), K, np.zeros(9), np.zeros(12), 0, 0, roi
    found = decode_info(serialized(ROS2, "sensor_msgs/msg/CameraInfo", *fields))
    assert found == (CameraInfo((1280, 720), (900, 900, 640, 360)) if focal else None)


def simulated(rests=10, **more):
    simulator = Simulator(SimSettings(measured_by="camera", duration_s=2.2 * rests - 0.5, **more))
    return simulator, Settings(
        **simulator.true_settings(), **LIMITS | {"position_tolerance_m": 0.01}
    )


@pytest.fixture(scope="module")
def late_bag(tmp_path_factory):
    simulator, settings = simulated(12, true_mocap_delay_s=0.85, fault="joint_offset:r_elbow:6")
    write_bag(bag := tmp_path_factory.mktemp("camera") / "bag", simulator.recording())
    return bag, settings


def test_a_bag_with_late_stamps_gives_each_rest_and_the_faulty_joint(late_bag):
    result = nino.verify(*late_bag)
    assert (result.verdict, result.samples.compared, result.samples.total) == ("fail", 12, 12)
    assert result.findings[0].joints["r_elbow"] == pytest.approx(np.radians(6), abs=0.02)
    assert "idle_settings" not in said(result)


def test_identify_takes_a_bag_of_pictures(late_bag):
    assert nino.identify(*late_bag, without=["harmonics"]).after.position_error_m.rmse < 0.004


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"camera_topic": "/camera/image_raw"}, "did you mean '/camera/image_raw/compressed'"),
        ({"camera_topic": "/tf"}, "Set camera_topic to an Image"),
        ({"camera_topic": ""}, "no camera_topic"),
        ({"mocap_clock_offset_s": 500}, "one clock"),
    ],
)
def test_a_bag_that_gives_no_pictures_says_why(change, cause, late_bag):
    with pytest.raises(nino.InputError, match=cause):
        nino.verify(late_bag[0], late_bag[1].replace(**change))


def test_a_robot_that_never_rests_is_told_to(tmp_path):
    simulator, settings = simulated(1)
    filmed, moving = simulator.recording(), Simulator(SimSettings(duration_s=8)).recording()
    write_bag(tmp_path / "bag", replace(moving, frames=filmed.frames, topics=filmed.topics))
    with pytest.raises(nino.InputError, match="never rests"):
        nino.verify(tmp_path / "bag", settings)


class Live:
    def __init__(self, simulator, settings, folder):
        self.simulator, self.settings = simulator, settings.replace(output_dir=folder)
        self.run = CameraRun(
            self.settings, RunFolder(self.settings, "run"), Pipeline(self.settings, live=True)
        )

    def play(self, from_s, to_s, change=lambda chunk: chunk):
        for start_s in np.arange(from_s, to_s, 0.25):
            start_ns = self.simulator.start_ns + round(start_s * NS_PER_S)
            chunk = self.simulator.between(start_ns, start_ns + NS_PER_S // 4)
            self.run.add(change(chunk if start_s else with_model(chunk, self.settings)))
            self.run.advance()

    def until(self, condition, also=lambda: None):
        give_up_s = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < give_up_s
            self.run.advance()
            also()
            time.sleep(0.02)


def test_a_live_run_guides_judges_and_leaves_a_table_that_verifies_alike(tmp_path):
    live, answers = Live(*simulated(), tmp_path), []
    live.play(0, 5)
    live.until(lambda: "tilt the board" in live.run.status.message and live.run.judgement)
    assert live.run.status.level == Level.OK and "too few views" in live.run.judgement.reasons[0]
    early = live.run.interim_report()()[0]
    assert "mocap" not in summary(early, None, live=True, details=True).lower()
    assert not [check for check in early.checks if "mocap" in check.detail.lower()]
    live.run.capture(lambda *answer: answers.append(answer))
    live.play(5, 22)
    result, error = live.run.conclude()
    assert (result.verdict, result.samples.compared, error) == ("pass", 10, None)
    assert answers == [(True, "picture 3: the board is seen")]
    again = nino.verify(live.run.folder.made())
    assert again.verdict == outcome(again, "calculated_pose") == "pass"
    assert again.judged_position_m.error == pytest.approx(result.judged_position_m.error, rel=1e-6)


def test_a_cameras_folder_is_all_that_identify_needs(tmp_path):
    simulator, settings = simulated(20, fault="joint_offset:r_elbow:6")
    live = Live(simulator, settings, tmp_path)
    live.play(0, 44)
    assert live.run.conclude()[0].verdict == "fail"
    found = nino.identify(live.run.folder.made(), out=tmp_path / "better")
    assert found.after.position_error_m.rmse < 0.002 < 0.005 < found.before.position_error_m.rmse
    assert not found.calibration.settings.calibration.is_fitted
    # The table of a corrected robot has the joints as they came, and is corrected once.
    model = {"robot_corrections": tmp_path / "better/corrections.yaml", "judged_pose": "calculated"}
    again = Live(simulator, settings.replace(**model), tmp_path)
    again.play(0, 22)
    error_m = again.run.conclude()[0].judged_position_m.error
    from_folder = nino.verify(again.run.folder.made()).judged_position_m.error
    assert from_folder == pytest.approx(error_m, abs=2e-4) and error_m < 0.003


def test_a_board_that_moves_while_the_robot_says_that_it_rests_is_left_out(tmp_path):
    live = Live(*simulated(), tmp_path)

    def creeping(chunk):
        def shifted(frame):
            return lambda: np.roll(frame.grey(), 2 * (frame.stamp_ns // 200_000_000 % 50), axis=1)

        return replace(chunk, frames=[f._replace(grey=shifted(f)) for f in chunk.frames])

    live.play(0, 4.25)
    live.play(4.25, 6.25, creeping)
    live.play(6.25, 22)
    result, _ = live.run.conclude()
    assert (
        said(result)["pictures_moved"]["names"] == ["picture 3"] and result.samples.coverage == 0.9
    )


def test_a_live_run_calibrates_and_then_judges_new_postures(tmp_path):
    simulator, settings = simulated(20)
    frames = dict.fromkeys(("reference_board", "mocap_in_reference", "gripper_in_body"))
    settings = settings.replace(reference_frame="base_link")
    live, fits = (
        Live(
            simulator,
            settings.replace(**frames, auto_calibrate=True, judged_claim="motion"),
            tmp_path,
        ),
        [],
    )
    calibration = LiveCalibration(live.run, "/v/calibrate", lambda *answer: fits.append(answer))
    live.play(0, 28.5)
    calibration.fit()
    live.until(lambda: fits, calibration.advance)
    live.play(28.5, 44)
    result, _ = live.run.conclude()
    assert fits[0][0] and result.verdict == "pass" and 6 <= result.samples.compared <= 8
    files = {file.name for file in live.run.folder.made().iterdir()}
    assert {"calibration.yaml", "postures.csv", "postures_1.csv", "report.html"} <= files
    assert "r_elbow_rad" in (live.run.folder.made() / "postures.csv").read_text()
