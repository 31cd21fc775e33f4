"""Verify a table of ruler measurements, and write its report into the folder ruler_report."""

from pathlib import Path

from nino_pose_verify import Settings, verify, write_report

HERE = Path(__file__).parent

settings = Settings(
    robot_model=HERE / "arm_dh.csv",
    dh_convention="standard",
    position_tolerance_m=0.005,
    position_uncertainty_m=0.001,
)
result = verify(HERE / "ruler.csv", settings)
print(result.summary())

for joint in result.following:
    print(f"{joint.name} rests {joint.rms:.4f} rad from its command")
print("Report:", write_report(result, "ruler_report"))
