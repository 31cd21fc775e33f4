"""The launch files with a camera."""

import ast
import json
from pathlib import Path

import yaml

from nino_pose_verify import Settings
from nino_pose_verify.data.pose_types import IMAGE
from nino_pose_verify.data.recording import Topic
from nino_pose_verify.formats.messages.decode import CAMERA_INFO, TF_MESSAGE
from nino_pose_verify.nodes.launching import recording, watching
from nino_pose_verify.nodes.launching.playback import Playback
from nino_pose_verify.sim.camera import BOARD_FILES
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator

CONFIG = Path(__file__).parents[2] / "config"
FILMED = Settings(camera_topic="/cam/image_raw", namespace="left", **BOARD_FILES)


def test_rqt_shows_the_picture_and_the_aggregator_expects_the_camera():
    text = watching.plot_perspective((CONFIG / "pose_verify.perspective").read_text(), [FILMED])
    manager = json.loads(text)["groups"]["pluginmanager"]
    running = ast.literal_eval(manager["keys"]["running-plugins"]["repr"])
    assert running == {"rqt_plot/Plot": [1, 2], "rqt_image_view/ImageView": [1]}
    viewer = manager["groups"]["plugin__rqt_image_view__ImageView__1"]["groups"]["plugin"]
    assert viewer["keys"]["topic"]["repr"] == "'/left/pose_verifier/picture'"
    groups = watching.aggregator_parameters((CONFIG / "aggregator.yaml").read_text(), [FILMED])
    assert "pose_verifier: camera" in groups and "pose_verifier: mocap" not in groups


def test_a_recording_holds_the_pictures_and_the_boards_and_a_replay_plays_them(tmp_path):
    topics = yaml.safe_load(recording.recorder_qos([FILMED]))
    assert topics["/cam/image_raw"]["depth"] < 100 and "/cam/camera_info" in topics
    folder = recording.RecordingFolder([FILMED.replace(output_dir=tmp_path)]).path
    saved = Settings.load(folder / "settings.yaml")
    assert Path(saved.reference_board).parent == folder
    assert Path(saved.board).read_text() == BOARD_FILES["board"].read_text()
    kinds = {"/tf": TF_MESSAGE, "/cam/image_raw": IMAGE, "/cam/camera_info": CAMERA_INFO}
    playback = Playback.of({name: Topic(kind, 9) for name, kind in kinds.items()}, [saved])
    assert playback.names.keys() == kinds.keys()


def test_a_lab_with_a_camera_passes_from_paper(launcher):
    simulated = {"measured_by": "camera", "duration_s": 21.5}
    given = Simulator(SimSettings(**simulated)).true_settings()
    given |= {name: list(given[name]) for name in ("mocap_in_reference", "gripper_in_body")}
    process = launcher.start("lab", **given, position_tolerance_m=0.01)
    launcher.ros.status("pose_verifier: camera", saying="has no publisher")
    assert launcher.ros.start("nino_sim", **simulated).wait() == 0
    assert process.stop() == 0
    assert (launcher.result()["verdict"], launcher.result()["claim"]) == ("pass", "pose")
