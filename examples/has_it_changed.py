"""Compare two verifications of one arm, and name the joint that has slipped."""

from pathlib import Path

from nino_pose_verify import Settings, compare, verify

HERE = Path(__file__).parent

settings = Settings(
    robot_model=HERE / "arm_dh.csv", dh_convention="standard", position_tolerance_m=0.01
)
before, after = (verify(HERE / name, settings) for name in ("ruler.csv", "ruler_later.csv"))
result = compare(before, after)
print(result.summary())

[change] = result.changes
if change.joint:
    print(f"Look at the {change.joint}: it is {change.joint_shift:+.3f} rad off.")
