"""The simulator's settings. No name is also one of `Settings`, so one file can hold both."""

from dataclasses import dataclass

from nino_pose_verify.errors import InputError
from nino_pose_verify.settings.calibration import IDENTITY
from nino_pose_verify.settings.kinds import (
    FRAME,
    NUMBERS,
    PATH,
    POSE,
    TEXTS,
    changed_values,
    choice,
    convert_fields,
    integer,
    number,
    setting,
    specs,
)
from nino_pose_verify.sim.faults import FAULTS, JOINT_KINDS, Fault, parse_fault

RUN, ROBOT, MOCAP = "Simulated run", "Simulated robot", "Simulated mocap"
#: The faults that a camera can see, beside those of a joint.
_OF_THE_ROBOT = ("base_motion", "compliance", "unexplained")


# fmt: off
@dataclass(frozen=True, kw_only=True)
class SimSettings:
    """What the simulator does, checked when it is made."""

    seed: int = setting(
        0, integer(0, 2**31 - 1), RUN,
        "Draws the motion and the noise. The same seeds and settings give the same messages.")
    robot_seed: int = setting(
        0, integer(0, 2**31 - 1), RUN,
        "Draws the robot's flaws and the realistic lab. Keep it to record the same robot again.")
    duration_s: float | None = setting(
        None, number(0, 1e6, above=True), RUN,
        "The length of the run. Unset: that of a planned motion, else 20.")
    start_stamp_s: float = setting(
        1.7e9, number(0, 2.1e9), RUN,
        "The first stamp.")
    motion: str = setting(
        "varied", choice("varied", "rest", "single_axis", "procedure"), RUN,
        "How the arm moves. procedure is a short form of the motion that plan makes.")
    trajectory: str = setting(
        "", PATH, RUN,
        "A trajectory from plan, to follow instead.")
    fault: tuple[str, ...] = setting(
        (), FAULTS, RUN,
        "Faults to inject, such as axis_map or joint_offset:r_elbow:3.")

    true_model: str = setting(
        "", PATH, ROBOT,
        "A URDF or xacro file. Unset: a stand-in biped with assumed dimensions, not a NINO.")
    true_gripper_link: str = setting(
        "r_gripper", FRAME, ROBOT,
        "The link that carries the markers.")
    second_gripper_link: str = setting(
        "", FRAME, ROBOT,
        "More markers, on this link. Without true_model, l_gripper gives two arms on a torso.")
    moving_joints: tuple[str, ...] = setting(
        (), TEXTS, ROBOT,
        "The joints that move. Unset: all between the model's root and the gripper.")
    flaw_scale: float = setting(
        0.0, number(0, 10), ROBOT,
        "The size of the robot's made-up flaws: 0 for none, 1 for an ordinary hobby servo arm.")
    tf_rate_hz: float = setting(
        100.0, number(0.1, 10_000), ROBOT,
        "The rate of joint states and tf.")
    feedback_jitter_s: float = setting(
        0.0, number(0, 5), ROBOT,
        "How far their stamps stray, to either side, from the time of the reading.")
    feedback_step_deg: float = setting(
        0.0, number(0, 90), ROBOT,
        "The step size of joint feedback. 0: no steps, or those drawn for a flawed robot.")
    sway_m: float = setting(
        0.001, number(0, 1), ROBOT,
        "How far the body sways. tf knows of it. Before a camera, the default is to stand still.")
    position_bias_m: tuple[float, ...] = setting(
        (0.0, 0.0, 0.0), NUMBERS, ROBOT,
        "The true gripper position minus the reported one, as x, y and z in the world.")

    measured_by: str = setting(
        "mocap", choice("mocap", "camera"), MOCAP,
        "A camera films a board on the gripper and a sheet, and the arm rests in 24 postures.")
    lab: str = setting(
        "ideal", choice("ideal", "realistic"), MOCAP,
        "A realistic lab has noisy markers that hide at times, a warped volume and late stamps.")
    mocap_rate_hz: float = setting(
        120.0, number(0.1, 10_000), MOCAP,
        "The rate of mocap frames.")
    position_noise_m: float = setting(
        0.0002, number(0, 1), MOCAP,
        "The standard deviation of a measured position in the ideal lab, on each axis.")
    orientation_noise_deg: float = setting(
        0.05, number(0, 90), MOCAP,
        "The standard deviation of a measured orientation in the ideal lab, about each axis.")
    true_mocap_in_reference: tuple[float, ...] = setting(
        IDENTITY, POSE, MOCAP,
        "The mocap origin in the world or, with a base body, that body on the base.")
    true_gripper_in_body: tuple[float, ...] = setting(
        IDENTITY, POSE, MOCAP,
        "The gripper frame in the frame of its marker body.")
    true_mocap_delay_s: float = setting(
        0.0, number(-60, 60), MOCAP,
        "How late mocap stamps are. A realistic lab adds a delay of its own.")
    occlusions_s: tuple[float, ...] = setting(
        (), NUMBERS, MOCAP,
        "When the gripper's markers are hidden: start and end of each span, from the run's start.")
    lost_marker: str = setting(
        "silence", choice("silence", "zeros", "nan", "frozen"), MOCAP,
        "What mocap sends while they are hidden, or while a realistic lab sees too few of them.")
    outlier_share: float = setting(
        0.0, number(0, 1), MOCAP,
        "The share of frames that are off by 0.05 to 0.5 m and turned at random.")
    marker_bodies: str = setting(
        "gripper", choice("gripper", "gripper_and_base"), MOCAP,
        "Whether a second marker body rides on the base.")
    mocap_output: str = setting(
        "pose", choice("pose", "position", "tf"), MOCAP,
        "Whether mocap gives a topic of poses, a topic of positions, or tf frames.")
    # fmt: on

    def __post_init__(self) -> None:
        convert_fields(self)
        if len(self.position_bias_m) != 3:
            raise InputError("position_bias_m takes three numbers: x, y and z.")
        if len(self.occlusions_s) % 2 or list(self.occlusions_s) != sorted(self.occlusions_s):
            raise InputError("occlusions_s takes pairs of start and end in order, as in 2 3.5 7 9.")
        if self.feedback_jitter_s * self.tf_rate_hz >= 0.5:
            raise InputError(
                f"feedback_jitter_s must be under half a period, {0.5 / self.tf_rate_hz:g} s. "
                "Lower it, or tf_rate_hz."
            )
        if self.trajectory and (self.motion != "varied" or self.moving_joints):
            raise InputError("trajectory replaces motion and moving_joints. Leave those unset.")
        for name in ("position_noise_m", "orientation_noise_deg"):
            if self.lab == "realistic" and name in changed_values(self):
                raise InputError(
                    f"a realistic lab draws its own noise, so {name} would have no effect. "
                    "Leave it unset, or set lab to ideal."
                )
        if self.second_gripper_link == self.true_gripper_link:
            raise InputError("second_gripper_link is true_gripper_link. Name another link.")
        if self.second_gripper_link and self.motion == "procedure":
            raise InputError("the procedure is for one gripper. Leave out second_gripper_link.")
        if self.measured_by == "camera":
            self._refuse_mocap()
        turning = self.needs_table or "quaternion_order" in self.faults
        if turning and self.mocap_output == "position":
            raise InputError("that fault needs orientations. Set mocap_output to pose.")

    def _refuse_mocap(self) -> None:
        own = {"measured_by", "true_gripper_in_body", "true_mocap_delay_s"}
        names = [n for n in changed_values(self) if specs(self)[n].group == MOCAP and n not in own]
        names += [kind for kind in self.faults if kind not in (*JOINT_KINDS, *_OF_THE_ROBOT)]
        if names := names + ["second_gripper_link"] * bool(self.second_gripper_link):
            raise InputError(f"the simulated camera has no use for {names[0]}. Leave it out.")

    @property
    def grippers(self) -> list[str]:
        """The links that carry markers."""
        return [self.true_gripper_link, *filter(None, [self.second_gripper_link])]

    @property
    def faults(self) -> dict[str, Fault]:
        """The faults by kind."""
        return {fault.kind: fault for fault in map(parse_fault, self.fault)}

    @property
    def judged(self) -> dict[str, float | str]:
        """The values of `Settings` by which the run is judged, unless the user gives others."""
        turns = {} if self.mocap_output == "position" else {"orientation_tolerance_deg": 2.0}
        return {"position_tolerance_m": 0.005, **turns, "test_conditions": "Simulated."}

    @property
    def needs_table(self) -> bool:
        """Whether a fault lies in Euler angles, which only a table has."""
        return "euler_order" in self.faults or "angle_units:table" in self.fault

    @property
    def has_base_body(self) -> bool:
        """Whether mocap also tracks the base."""
        return self.marker_bodies == "gripper_and_base"
