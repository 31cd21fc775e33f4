"""Every setting, once. ROS parameters, YAML keys, flags and the reference table come from here."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nino_pose_verify.errors import InputError
from nino_pose_verify.settings.calibration import FRAME_SETTINGS, IDENTITY, Calibration
from nino_pose_verify.settings.kinds import (
    AXES,
    EULER_ORDERS,
    FILE,
    FRAME,
    NAMESPACE,
    PATH,
    POSE,
    SWITCH,
    TEXT,
    TEXTS,
    TOPIC,
    assignments,
    changed_values,
    choice,
    convert_fields,
    metres,
    number,
    numbers,
    reject_unknown,
    setting,
    some_of,
    specs,
)
from nino_pose_verify.settings.parameter_files import read_layers

#: Settings that a calibration holds for. It supplies those that nothing else sets.
CALIBRATION_CONTEXT = (
    "reference_frame",
    "gripper_frame",
    "mocap_axes",
    "mocap_quaternion_order",
    "mocap_inverted",
)

#: What says where the robot's pose comes from, beside its frames.
ROBOT_SOURCE = ("pose_topic", "robot_model", "robot_corrections", "judged_pose")

#: No file that the package writes holds this. It would narrow every later PASS, unseen.
NEVER_SAVED = "judged_claim"

#: What describes a calibrated value. It lapses when that value is replaced without it.
COMPANIONS = {
    "mocap_in_reference": ("mocap_in_reference_source", "mocap_in_reference_spread"),
    "gripper_in_body": ("gripper_in_body_source", "gripper_in_body_spread"),
    "mocap_delay_s": ("mocap_delay_spread",),
}

#: The rows of a posture table are paired by their number, which none of these may disturb.
TIMING_SETTINGS = (
    "sample_rate_hz",
    "max_tf_gap_s",
    "max_gap_s",
    "mocap_delay_s",
    "mocap_clock_offset_s",
)
#: The checks of a verdict, in the order in which they are shown.
CHECKS = (
    *("position_error", "orientation_error", "unseen_poses", "different_poses"),
    *("valid_rotations", "transform_direction"),
    *("move_world_x", "move_world_y", "move_world_z", "move_gripper_axis", "turn_in_place"),
    *("origin", "repeatability", "calculated_pose"),
)

_UNCERTAINTIES = ("position_uncertainty_m", "orientation_uncertainty_deg")

#: A tolerance or an uncertainty that is larger may be meant as millimetres. A smaller one hardly
#: is: a ruler, a webcam and mocap cannot show a tenth of a millimetre.
MOST_USUAL_M = 0.1
_TOLERANCE = metres(1000, above=True)

SAMPLING, ROBOT = "Sampling", "Robot"
SOURCE, READING = "Source of the measurements", "Units and axes of the measurements"
TABLES, CALIBRATION, VERDICT, OUTPUT = "Tables", "Calibration", "Verdict", "Output"
CAMERA = "Camera"
VERIFIER, RECORD = "The live verifier", "Written by calibrate and survey"


# fmt: off
@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings of one run, checked when they are made. See docs/reference/settings.md."""

    namespace: str = setting(
        "", NAMESPACE, SAMPLING,
        "One of several grippers: its section of the parameter files, and its nodes' namespace.")
    reference_frame: str = setting(
        "world", FRAME, SAMPLING,
        "The robot's world frame. Empty means the fallback frame only.")
    fallback_reference_frame: str = setting(
        "odom", FRAME, SAMPLING,
        "The frame that the sampler records in while the reference frame does not resolve.")
    reference_frame_grace_s: float = setting(
        5.0, number(0, 3600), SAMPLING,
        "How long to wait for the reference frame before adopting the fallback.")
    gripper_frame: str = setting(
        "", FRAME, SAMPLING,
        "The gripper's tf frame, or its link in the robot model.")
    sample_rate_hz: float | None = setting(
        None, number(0.001, 10_000), SAMPLING,
        "Samples a second. Unset: every pose is judged, and the sampler node records 10 a second.")
    pose_convention: str | None = setting(
        None, choice("rep103", "gltf", "unity", "gltf_authored"), SAMPLING,
        "The axes of poses.csv and ~/scene_pose, where rep103 keeps those of ROS. The sampler "
        "needs it. It never changes an error.")
    gaze_frame: str = setting(
        "", FRAME, SAMPLING,
        "A second frame, such as a head camera, to record at the same instants.")
    gaze_frame_convention: str = setting(
        "auto", choice("auto", "body_forward_x", "optical_forward_z"), SAMPLING,
        "Which axis of the gaze frame points forward. auto goes by the word optical in its name.")
    jump_m: float = setting(
        0.5, number(0, 1e6, above=True), SAMPLING,
        "A longer step between two samples is logged as a jump.")
    jump_deg: float = setting(
        45.0, number(0, 180, above=True), SAMPLING,
        "A larger turn between two samples is logged as a jump.")
    max_tf_gap_s: float = setting(
        0.25, number(0, 60, above=True), SAMPLING,
        "The longest gap in the robot's data to interpolate across.")
    tf_topic: str = setting(
        "/tf", TOPIC, SAMPLING,
        "The topic of tf, such as /robot/tf. The static one has this name with _static added.")
    tf_backend: str = setting(
        "auto", choice("auto", "tf2_ros", "builtin"), SAMPLING,
        "What does live lookups. auto takes tf2_ros where it is installed.")

    pose_topic: str = setting(
        "", TOPIC, ROBOT,
        "A topic that carries the gripper's reported pose, instead of tf.")
    robot_model: str = setting(
        "", FILE, ROBOT,
        "The robot's URDF, xacro or DH table. Unset: the one beside robot_corrections, else any "
        "/robot_description.")
    robot_corrections: str = setting(
        "", FILE, ROBOT,
        "The corrections.yaml that identify made for robot_model. It is applied to joint feedback.")
    judged_pose: str = setting(
        "reported", choice("reported", "calculated"), ROBOT,
        "Judge the pose that the robot reports, or the one calculated from its model and joint "
        "feedback.")
    dh_convention: str | None = setting(
        None, choice("standard", "modified"), ROBOT,
        "The convention of a DH table.")
    xacro_args: tuple[str, ...] = setting(
        (), assignments(":=", "ur_type:=ur10e"), ROBOT,
        "The arguments of a xacro model.")
    tool_in_gripper: tuple[float, ...] = setting(
        IDENTITY, POSE, ROBOT,
        "The tool centre point in the gripper frame. Errors are taken there.")
    joint_states_topic: str = setting(
        "/joint_states", TOPIC, ROBOT,
        "The robot's joint feedback.")
    joint_commands_topic: str = setting(
        "/joint_commands", TOPIC, ROBOT,
        "Commanded joint positions as JointState, for the error against the command.")
    joint_units: str | None = setting(
        None, choice("rad", "deg"), ROBOT,
        "The unit of joint angles, which is rad unless this or a table's header says deg.")

    mocap_topic: str = setting(
        "", TOPIC, SOURCE,
        "The mocap topic, where there are several.")
    mocap_frame: str = setting(
        "", FRAME, SOURCE,
        "The marker body's tf frame, instead of a topic.")
    mocap_origin_frame: str = setting(
        "", FRAME, SOURCE,
        "The tf frame that mocap_frame is measured in. Unset: the reference frame.")
    mocap_body: str = setting(
        "", TEXT, SOURCE,
        "The body on the gripper, where a topic or file holds several. In a table or a C3D "
        "file, a+b+c joins three or more loose markers as one.")
    mocap_base_body: str = setting(
        "", TEXT, SOURCE,
        "A second marker body, on the link that reference_frame names.")
    mocap_base_topic: str = setting(
        "", TOPIC, SOURCE,
        "The base body's topic, for drivers with one topic a body.")
    max_gap_s: float = setting(
        0.05, number(0, 60, above=True), SOURCE,
        "The longest gap in the measurements to interpolate across.")
    mocap_clock_offset_s: float = setting(
        0.0, number(-4e9, 4e9), SOURCE,
        "The instrument's clock minus the robot's, for one recording.")

    board: str = setting(
        "", FILE, CAMERA,
        "The file of the printed board that a camera sees.")
    reference_board: str = setting(
        "", FILE, CAMERA,
        "The file of a second board that lies still. Its marked axes are then the origin.")
    camera_on: str | None = setting(
        None, choice("room", "gripper"), CAMERA,
        "Where the camera is. Unset: in the room or the head, with the board on the gripper.")
    camera_topic: str = setting(
        "", TOPIC, CAMERA,
        "A topic of Image or CompressedImage. A picture is taken at each rest of the robot.")
    camera_info: str = setting(
        "", FILE, CAMERA,
        "A camera_calibration file, as a prior of the lens. Unset: the topic beside camera_topic.")

    mocap_units: str | None = setting(
        None, choice("m", "mm"), READING,
        "The unit of measured positions. Unset: what the header says, else m.")
    mocap_axes: str = setting(
        "x,y,z", AXES, READING,
        "ROS's x, y and z in terms of the measured axes. y_up is x,-z,y and unity is z,-x,y.")
    mocap_quaternion_order: str = setting(
        "xyzw", choice("xyzw", "wxyz"), READING,
        "wxyz if the values that are read as x, y, z, w are really w, x, y, z.")
    mocap_inverted: str = setting(
        "none", choice("none", "pose", "rotation"), READING,
        "Whether the inverse of the body's pose is measured, or of its rotation alone.")

    pose_body: str = setting(
        "", TEXT, TABLES,
        "The body that is the robot's reported pose, where INPUT holds several.")
    pose_units: str | None = setting(
        None, choice("m", "mm"), TABLES,
        "The unit of reported positions in a table. Unset: what the header says, else m.")
    sheet: str = setting(
        "", TEXT, TABLES,
        "The sheet of the workbook in INPUT, by name or number. Unset: the only one with a table.")
    mocap_sheet: str = setting(
        "", TEXT, TABLES,
        "The same for the workbook in --mocap.")
    columns: tuple[str, ...] = setting(
        (), assignments("=", "time=1 x_mm=East"), TABLES,
        "New headings for columns of INPUT, each as NEW=OLD, where OLD is a heading or a number "
        "from 1. ignore=OLD leaves a column out.")
    mocap_columns: tuple[str, ...] = setting(
        (), assignments("=", "time=1 x_mm=East"), TABLES,
        "The same for the table in --mocap.")
    table_kind: str | None = setting(
        None, choice("postures", "motion"), TABLES,
        "Whether each row of a table is a still posture. Unset: what its times and poses show.")
    time_units: str | None = setting(
        None, choice("s", "ms", "us", "ns", "days"), TABLES,
        "The unit of a table's time column, where its header gives none.")
    angle_units: str | None = setting(
        None, choice("rad", "deg"), TABLES,
        "The unit of a table's Euler angles. Unset: what the header says.")
    euler_order: str | None = setting(
        None, choice(*EULER_ORDERS, description="s or r and three axes, such as sxyz"), TABLES,
        "The sequence of a table's Euler angles, about static (s) or rotating (r) axes. "
        "Roll, pitch and yaw in ROS are sxyz.")
    pose_euler_order: str | None = setting(
        None, choice(*EULER_ORDERS, description="s or r and three axes, such as sxyz"), TABLES,
        "The same for the robot's side alone, if the two sides differ. Unset: euler_order.")

    mocap_in_reference: tuple[float, ...] = setting(
        IDENTITY, POSE, CALIBRATION,
        "The origin of the measurements, or the base's marker body, in the reference frame.")
    gripper_in_body: tuple[float, ...] = setting(
        IDENTITY, POSE, CALIBRATION,
        "The gripper frame in the frame of its marker body or board.")
    mocap_delay_s: float = setting(
        0.0, number(-60, 60), CALIBRATION,
        "How late the measurements' stamps are.")
    level_within_deg: float | None = setting(
        None, number(0, 45, above=True), CALIBRATION,
        "The measured up and the reference frame's z are both vertical to within so much. A fit "
        "then cannot hide a tilt of the robot.")
    position_uncertainty_m: float = setting(
        0.0, metres(1000), CALIBRATION,
        "How far your instrument may be off, at 95%: 0.001 is 1 mm. The frames' own uncertainty "
        "is added.")
    orientation_uncertainty_deg: float = setting(
        0.0, number(0, 180), CALIBRATION,
        "How far a measured orientation may be off, at 95%.")
    own_position_uncertainty_m: float | None = setting(
        None, number(0, 1000), CALIBRATION,
        "Your position_uncertainty_m, where a fit's has replaced it. The package sets this.")
    own_orientation_uncertainty_deg: float | None = setting(
        None, number(0, 180), CALIBRATION,
        "The same for orientation_uncertainty_deg.")
    calibration_source: str = setting(
        "given", choice("given", "fitted", "suggested"), CALIBRATION,
        "Where the frames came from. A verdict on fitted or suggested ones says what they hide.")
    calibrated_for: tuple[str, ...] = setting(
        (), TEXTS, CALIBRATION,
        "The frames, bodies and axes that the calibration was made for, each as name=value. "
        "Others are refused.")

    auto_calibrate: bool = setting(
        False, SWITCH, VERIFIER,
        "Without a calibration, make one as soon as the motion suffices, and judge only after it.")
    publish_mocap_tf: bool = setting(
        False, SWITCH, VERIFIER,
        "Publish the calibrated mocap frames on tf, under names of their own, for RViz.")

    mocap_in_reference_source: str | None = setting(
        None, choice("given", "surveyed", "fitted"), RECORD,
        "Where this frame came from. Unset: as calibration_source says.")
    gripper_in_body_source: str | None = setting(
        None, choice("given", "surveyed", "fitted", "pivoted", "pivoted_and_fitted"), RECORD,
        "The same. Pivoting gives the tool centre only, and calibrate then fits the rotation.")
    mocap_in_reference_spread: tuple[float, ...] = setting(
        (), numbers(21), RECORD,
        "What stays unknown about this frame: its rows of the covariance's Cholesky factor.")
    gripper_in_body_spread: tuple[float, ...] = setting(
        (), numbers(57), RECORD,
        "The next six rows.")
    mocap_delay_spread: tuple[float, ...] = setting(
        (), numbers(13), RECORD,
        "The last row.")
    camera_lens: tuple[float, ...] = setting(
        (), numbers(21), RECORD,
        "Width and height; fx, fy, cx, cy, k1, k2, p1, p2, k3; and the shape of each print.")
    camera_lens_spread: tuple[float, ...] = setting(
        (), numbers(437), RECORD,
        "The 19 further rows of the factor, for those values.")
    calibration_chain: str | None = setting(
        None, choice("model", "tf", "none"), RECORD,
        "Where the fit took the robot's joints and links from.")
    calibration_region: tuple[float, ...] = setting(
        (), numbers(11), RECORD,
        "The gripper's poses in the fit: two corners of a box, a mean quaternion, and the largest "
        "angle from that.")
    calibration_marks: tuple[str, ...] = setting(
        (), TEXTS, RECORD,
        "Checksums by which a verification recognises the fit's own rows and robot model, and the "
        "shape of a body of loose markers.")
    matched_to_robot: tuple[str, ...] = setting(
        (), TEXTS, RECORD,
        "Values that were chosen to make the measurements agree with the robot, each as "
        "name=value. They give no PASS of the pose if they could hide a fault.")

    judged_claim: str | None = setting(
        None, choice("pose", "motion"), VERDICT,
        "Whether the gripper must be where the robot says (pose), or only move as it says "
        "(motion). Fitted frames cannot show the pose. Unset: pose, but motion with --fit.")
    position_tolerance_m: float | None = setting(
        None, _TOLERANCE, VERDICT,
        "The largest position error that passes, in metres: 0.005 is 5 mm.")
    orientation_tolerance_deg: float | None = setting(
        None, number(0, 180, above=True), VERDICT,
        "The largest orientation error that passes. Leave it unset for position-only data.")
    command_tolerance_m: float | None = setting(
        None, _TOLERANCE, VERDICT,
        "The largest distance from the commanded to the measured position at rest that passes. "
        "Unset: it is shown, and not judged.")
    judged_statistic: str = setting(
        "p95", choice("p95", "max", "rmse"), VERDICT,
        "The statistic of the errors that is held against the tolerances.")
    judged_samples: str = setting(
        "all", choice("all", "settled"), VERDICT,
        "Judge every sample, or only those at which the robot has settled.")
    min_coverage: float = setting(
        0.8, number(0, 1), VERDICT,
        "The share of samples that must be compared for a pass.")
    required_checks: tuple[str, ...] = setting(
        (), some_of(*CHECKS), VERDICT,
        "Checks that make the verdict inconclusive if the data does not test them.")

    output_dir: str = setting(
        "", PATH, OUTPUT,
        "The folder under which a node writes its files. Unset: nino_results in the ROS home.")
    author: str = setting(
        "", TEXT, OUTPUT,
        "Who made the test, for the report.")
    robot_name: str = setting(
        "", TEXT, OUTPUT,
        "Which robot was tested, for the report. Unset: the robot model's file.")
    test_conditions: str = setting(
        "", TEXT, OUTPUT,
        "The robot's test posture and how it was supported, for the report.")
    mesh_resource: str = setting(
        "", TEXT, OUTPUT,
        "A gripper mesh for the markers, as a package:// or file:// address.")
    mesh_yaw_offset_deg: float = setting(
        0.0, number(-360, 360), OUTPUT,
        "Turns the mesh about the gripper's z axis, and nothing else.")
    # fmt: on

    def __post_init__(self) -> None:
        convert_fields(self)
        if self.mocap_topic and self.mocap_frame:
            raise InputError("mocap_topic and mocap_frame are both set. Keep one of them.")
        if self.camera_topic and (self.mocap_topic or self.mocap_frame):
            raise InputError("camera_topic is set, and mocap is named too. Keep one of them.")
        if self.camera_lens and min(self.camera_lens[:4]) <= 0:
            raise InputError("camera_lens has no size or focal length. Calibrate again.")
        if not self.tf_topic:
            raise InputError("tf_topic is empty. Name a topic, or leave the setting out.")
        if not self.compared_frame:
            raise InputError(
                "reference_frame and fallback_reference_frame are both empty. Set one of them."
            )
        if self.has_base_body and not self.reference_frame:
            raise InputError("with a base body, set reference_frame to the link that carries it.")

    @classmethod
    def load(cls, *files: str | Path, **values: Any) -> Settings:
        """Read ROS parameter files. Later files win, and ``values`` win over all of them.

        Of files with sections for several grippers, ``namespace`` chooses one.
        """
        namespace = specs(cls)["namespace"].convert(values.get("namespace"))
        merged: dict[str, Any] = {}
        for layer in (*read_layers(files, specs(cls), namespace), values):
            from_fit = layer is not values and layer.get("calibration_source") == "fitted"
            for name in layer.keys() & _UNCERTAINTIES:
                if not from_fit:
                    merged[f"own_{name}"] = None
                elif merged.get(f"own_{name}") is None:
                    merged[f"own_{name}"] = merged.get(name, 0.0)
            earlier = merged.get("calibrated_for") or ()
            merged |= _lapsed(merged, layer) | dict(layer)
            # A file that gives only part of a calibration adds to what the rest was made for.
            if layer is not values and not layer.keys() >= set(FRAME_SETTINGS):
                entries = (*earlier, *(layer.get("calibrated_for") or ()))
                merged["calibrated_for"] = tuple({e.partition("=")[0]: e for e in entries}.values())
        settings = cls.from_values(merged)
        object.__setattr__(settings, "_stated", [k for k, v in merged.items() if v is not None])
        return settings

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Settings:
        """Build from names and values, with a calibration's frames and axes where none is set."""
        reject_unknown(values, specs(cls))
        made_for = cls(calibrated_for=values.get("calibrated_for", ())).made_for
        context = {name: made_for[name] for name in CALIBRATION_CONTEXT if name in made_for}
        given = {name: value for name, value in values.items() if value is not None}
        return cls(**{**context, **given})


    def replace(self, **values: Any) -> Settings:
        """Return a copy with some settings changed."""
        reject_unknown(values, specs(self))
        now_own: dict[str, Any] = {f"own_{n}": None for n in _UNCERTAINTIES if n in values}
        return dataclasses.replace(self, **now_own | _lapsed(vars(self), values) | values)

    def with_fitted_uncertainty(self, position_m: float, orientation_rad: float) -> Settings:
        """Return a copy whose uncertainties are raised to a fit's, within their ranges."""
        fitted = min(position_m, 1000), min(math.degrees(orientation_rad), 180)
        now = {name: getattr(self, name) for name in _UNCERTAINTIES}
        raised = {n: max(now[n], float(f"{U:.3g}")) for n, U in zip(now, fitted, strict=True)}
        own = {f"own_{name}": value for name, value in (now | self._own).items()}
        return self.replace(**raised, **own)

    def with_own_uncertainty(self) -> Settings:
        """Return a copy with the user's own uncertainties in place of any that a fit gave.

        A fit's are those of `with_fitted_uncertainty`, and of a file whose ``calibration_source``
        is ``fitted``. Every other value counts as the user's own.
        """
        return self.replace(**self._own)

    @property
    def _own(self) -> dict[str, float]:
        """The user's values that a fit's have replaced."""
        own = {name: getattr(self, f"own_{name}") for name in _UNCERTAINTIES}
        return {name: value for name, value in own.items() if value is not None}

    def differing(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return those of the values, checked, that are not in force already."""
        checked = {name: specs(self)[name].convert(value) for name, value in values.items()}
        return {name: value for name, value in checked.items() if value != getattr(self, name)}

    def as_dict(self) -> dict[str, Any]:
        """Return every setting by name."""
        return dataclasses.asdict(self)

    @property
    def stated(self) -> dict[str, Any]:
        """The settings that are not at their default, and any others that `load` was given."""
        named = {name: getattr(self, name) for name in vars(self).get("_stated", ())}
        return changed_values(self) | named

    @property
    def unusual_lengths(self) -> dict[str, float]:
        """The user's lengths that may be meant as millimetres."""
        names = ("position_tolerance_m", "command_tolerance_m", "position_uncertainty_m")
        own = {name: getattr(self, name) for name in names} | self._own
        return {name: own[name] for name in names if (own[name] or 0) > MOST_USUAL_M}

    @property
    def compared_frame(self) -> str:
        """The one frame in which poses are compared."""
        return self.reference_frame or self.fallback_reference_frame

    @property
    def has_model(self) -> bool:
        """Whether a robot model is named, directly or by its corrections."""
        return bool(self.robot_model or self.robot_corrections)

    @property
    def has_board(self) -> bool:
        """Whether a board is named, for a camera to see."""
        return bool(self.board or self.reference_board)

    @property
    def judges_calculated(self) -> bool:
        """Whether any pose that the robot reports is passed over for the calculated one."""
        return self.judged_pose == "calculated"

    @property
    def judged_topic(self) -> str:
        """``pose_topic``, unless its poses are passed over. They are never mocap's either way."""
        return "" if self.judges_calculated else self.pose_topic

    @property
    def has_base_body(self) -> bool:
        """Whether mocap also tracks a body on the robot's base."""
        return bool(self.mocap_base_body or self.mocap_base_topic)

    @property
    def calibration(self) -> Calibration:
        """The frames and the delay, with all that is known about them. Internal."""
        return Calibration.read(vars(self))

    @property
    def made_for(self) -> dict[str, str]:
        """``calibrated_for`` as names and values."""
        return dict(entry.partition("=")[::2] for entry in self.calibrated_for)

    def as_matched(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return the setting which records that these values were matched to the robot."""
        entries = (f"{name}={value}" for name, value in values.items())
        return {"matched_to_robot": tuple(dict.fromkeys((*self.matched_to_robot, *entries)))}


def names_in(*groups: str) -> tuple[str, ...]:
    """Return the names of the settings in some groups."""
    return tuple(name for name, spec in specs(Settings).items() if spec.group in groups)


#: What calibrate and survey write beside the values, for the package and not for people.
RECORD_SETTINGS = names_in(RECORD)
#: What only the package writes. Files and nodes take these, and they have no flags.
WRITTEN_SETTINGS = (*RECORD_SETTINGS, *(f"own_{name}" for name in _UNCERTAINTIES))
#: The files that a camera needs.
CAMERA_FILES = ("board", "reference_board", "camera_info")
#: What the report is headed with.
CAPTIONS = ("author", "robot_name", "test_conditions")
#: What says how samples are judged, and so can be changed once they are compared.
VERDICT_SETTINGS = names_in(VERDICT)






def _lapsed(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """Return None for the companions of each value that is changed."""
    known = specs(Settings)
    replaced = [name for name in COMPANIONS if name in old and name in new]
    changed = [n for n in replaced if known[n].convert(old[n]) != known[n].convert(new[n])]
    return {companion: None for name in changed for companion in COMPANIONS[name]}
