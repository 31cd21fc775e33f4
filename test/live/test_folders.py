"""From a failing run to a corrected robot, with nothing but the folder that the run leaves."""

import shlex
from dataclasses import replace

import numpy as np
import pytest
from live_runs import eventually, feed, from_afar, on_disk
from scenarios import bag, chunks, codes, edge, mocap, mocap_times, ns, robot_times, static, wander
from two_arms import arms, body, other

from nino_pose_verify import InputError, Settings, calibrate, identify, verify
from nino_pose_verify.cli.main import main
from nino_pose_verify.formats.inputs import with_model
from nino_pose_verify.live.calibrating import LiveCalibration
from nino_pose_verify.live.run_folder import SHARED_VARIABLE, RunFolder
from nino_pose_verify.nodes.launching.arguments import Given
from nino_pose_verify.report.next_step import next_step
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator

ELBOW = {"fault": "joint_offset:r_elbow:6", "flaw_scale": 0.5, "robot_seed": 3, "duration_s": 20}


def play(run, recording, duration_s):
    for chunk in chunks(recording, ns(np.arange(0, duration_s, 0.5))):
        run.add(chunk)
        run.advance()


def simulate(start, seed, **settings):
    simulator = Simulator(SimSettings(**ELBOW, seed=seed))
    run = start(**simulator.true_settings() | settings)
    for from_ns in range(simulator.start_ns, simulator.end_ns, 10**9):
        chunk = simulator.between(from_ns, from_ns + 10**9)
        run.add(with_model(chunk, run.settings) if from_ns == simulator.start_ns else chunk)
        run.advance()
    return run


def test_the_closing_line_is_a_command_that_corrects_the_robot(
    start, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    run = simulate(start, 1)
    command = next_step(run.conclude()[0], run.folder.short, live=True).partition(": ")[2]
    assert command.startswith("nino-verify identify latest ")
    assert main(shlex.split(command)[1:]) == 0
    assert capsys.readouterr().out.rstrip().endswith("lab.launch.py corrected:=corrected")
    (values,) = Given({"corrected": "corrected"}).grippers(None, Settings)
    result = simulate(start, 2, **values, judged_pose="calculated").conclude()[0]
    assert (result.verdict, result.claim) == ("pass", "pose")
    assert result.judged_position_m.error < 0.001


def test_the_corrected_robot_gets_the_interval_of_a_new_calibration(start, tmp_path):
    killed = simulate(start, 1)
    on_disk(killed)
    identify(killed.folder.made(), out=tmp_path / "better")
    values = Settings.load(tmp_path / "better/calibration.yaml", judged_pose="calculated").stated
    assert Settings(**values).calibration.is_fitted
    take, test = (simulate(start, seed, **values, judged_claim="motion") for seed in (2, 3))
    first = test.conclude()[0]
    on_disk(take)
    second = verify(test.folder.made(), calibrate(take.folder.made()).settings)
    assert first.verdict == second.verdict == "pass"
    assert first.judged_position_m.interval == pytest.approx(
        second.judged_position_m.interval, abs=3e-4
    )


def scenes():
    t, mocap_t = robot_times(6, 50), mocap_times(6, 60)
    hand = [
        static("world", "base", (0.1, 0, 0)),
        edge(wander, t, "base"),
        edge(other, t, "base", "head"),
    ]
    seen = mocap(wander, mocap_t, 1e-4)
    torso = mocap(lambda t: other(t / 9), mocap_t, 1e-4, topic="/torso")
    on_tf = edge(lambda t: (wander(t)[0] + 0.002, wander(t)[1]), mocap_t, "world", "marker")
    named = [replace(seen, body="hand"), replace(torso, topic="/mocap", body="cup")]
    yield bag(hand, seen), {}
    yield bag(hand, seen, torso), {"mocap_base_topic": "/torso"}
    yield bag(hand, *named), {"mocap_body": "hand"}
    yield bag([*hand, on_tf]), {"mocap_topic": "", "mocap_frame": "marker"}
    yield bag([], seen, mocap(wander, t, topic="/pose")), {"pose_topic": "/pose"}


@pytest.mark.parametrize(("recording", "settings"), list(scenes()))
def test_the_raw_data_gives_the_rows_of_the_live_run(start, recording, settings):
    play(run := start(**settings), recording, 6)
    live = run.conclude()[0]
    # Any setting that could have changed the rows has the raw data read.
    again = verify(run.folder.made(), Settings(jump_m=0.6))
    assert again.inputs["mocap"] is None and live.samples.compared > 250
    assert np.array_equal(again.rows.stamps_ns, live.rows.stamps_ns)
    assert again.rows.position_error_m == pytest.approx(live.rows.position_error_m, nan_ok=True)


def test_a_reset_drops_the_raw_data_but_not_what_was_sent_only_once(run):
    t = robot_times(20, 50)
    tf = [static("world", "base", (0.1, 0, 0)), edge(wander, t, "base")]
    seen = mocap(
        lambda t: (wander(t)[0] + np.outer(t > 8, (0.1, 0, 0)), wander(t)[1]), mocap_times(20), 1e-4
    )
    for second, chunk in enumerate(chunks(bag(tf, seen), ns(range(20)))):
        run.add(chunk)
        run.advance()
        if second == 11:
            run.reset()
    run.conclude()
    result = verify(run.folder.made(), sync=True)
    assert (result.verdict, result.rows.stamps_ns[0] > ns(9)) == ("pass", True)


@pytest.mark.parametrize(
    "spoil",
    [lambda raw: raw[: len(raw) // 2], lambda raw: raw[: len(raw) // 2].ljust(len(raw), b"\0")],
)
def test_raw_data_that_is_half_lost_gives_no_pass(run, spoil):
    list(feed(run, 30))
    run.conclude()
    raw = run.folder.made() / "raw.bin"
    assert verify(raw.parent, fit=True).verdict == "pass"
    raw.write_bytes(spoil(raw.read_bytes()))
    result = verify(raw.parent, fit=True)
    assert (result.verdict, result.samples.coverage) == (
        "inconclusive",
        pytest.approx(0.5, abs=0.05),
    )
    assert "raw_cut" in codes(result.notes)


def test_a_record_that_a_kill_has_cut_costs_nothing_else(run):
    list(feed(run, 30))
    on_disk(run)
    with (run.folder.made() / "raw.bin").open("ab") as raw:
        raw.write(b"\xff\x10\0\0half")
    assert verify(run.folder.made(), fit=True).samples.coverage == 1


def test_the_newest_run_and_calibration_of_each_gripper_have_fixed_names(start, tmp_path):
    given = Given({"calibration": "latest", "output_dir": str(tmp_path), "namespace": "left"})
    with pytest.raises(InputError, match="auto_calibrate"):
        given.grippers(None, Settings)
    run, said = start(namespace="left", auto_calibrate=True), []
    list(feed(run, 25, wander, from_afar))
    calibration = LiveCalibration(run, "/v/calibrate", lambda *answer: said.append(answer))
    eventually(lambda: calibration.advance() or said)
    on_disk(run)
    assert calibrate(tmp_path / "latest_left").pairs > 900
    newer, right = start(namespace="left"), start(namespace="right")
    assert (tmp_path / "latest_left").resolve() == newer.folder.made()
    assert (tmp_path / "latest_right").resolve() == right.folder.made()
    (values,) = given.grippers(None, Settings)
    assert values["mocap_in_reference"][:3] == pytest.approx((1, 2, 0), abs=2e-4)


def test_a_run_within_a_folder_is_not_read_in_place_of_that_folders_own_table(run, tmp_path):
    list(feed(run, 5))
    run.conclude()
    assert verify(tmp_path).samples.total == 100
    (tmp_path / "postures.csv").write_text("robot_x,robot_y,robot_z,x,y,z\n0,0,1,0,0,1.001\n")
    assert verify(tmp_path).samples.total == 1


def test_a_folder_of_the_users_keeps_the_name_latest(start, tmp_path):
    (tmp_path / "latest").mkdir()
    run = start()
    assert run.folder.short == run.folder.made() and not (tmp_path / "latest").is_symlink()


def test_the_folder_of_several_grippers_is_calibrated_as_one_robot(start, tmp_path, monkeypatch):
    shared = RunFolder(Settings(output_dir=tmp_path), "grippers", is_run=True).made()
    monkeypatch.setenv(SHARED_VARIABLE, str(shared))
    for name, motion in (("left", wander), ("right", other)):
        run = start(namespace=name, gripper_frame=f"{name[0]}_gripper", mocap_topic=f"/{name}")
        play(run, bag(arms(), body(motion, f"/{name}")), 10)
        run.conclude()
    monkeypatch.delenv(SHARED_VARIABLE)
    assert main(["calibrate", str(tmp_path / "latest"), "--out", str(tmp_path / "both")]) == 0
    for name in ("left", "right"):
        saved = Settings.load(tmp_path / "both/calibration.yaml", namespace=name)
        assert saved.mocap_delay_s == pytest.approx(0.02, abs=1e-3)
    with pytest.raises(InputError, match="'left', 'right'"):
        calibrate(tmp_path / "latest")


def test_config_changes_all_of_a_corrected_robot_but_its_model_and_calibration(tmp_path):
    head = "/**:\n  ros__parameters:\n    "
    (tmp_path / "robot.urdf").touch()
    (tmp_path / "calibration.yaml").write_text(
        head
        + "{robot_model: robot.urdf, mocap_delay_s: 0.01, position_tolerance_m: 0.01, jump_m: 2}"
    )
    (tmp_path / "lab.yaml").write_text(
        head
        + "{robot_model: a, xacro_args: ['a:=1'], mocap_delay_s: 0.5, position_tolerance_m: 0.002}"
    )
    given = Given({"corrected": str(tmp_path), "config": str(tmp_path / "lab.yaml")})
    model = {"robot_model": str(tmp_path / "robot.urdf"), "mocap_delay_s": 0.01}
    assert given.grippers(None, Settings) == [model | {"position_tolerance_m": 0.002, "jump_m": 2}]
    with pytest.raises(InputError, match="identify --out"):
        Given({"corrected": str(tmp_path / "nowhere")}).grippers(None, Settings)
