"""nino-verify demo: the three nodes on a stand-in robot, where no other ROS program can hear."""

from __future__ import annotations

import argparse
import importlib.util
import json
from pathlib import Path
from typing import TYPE_CHECKING

from nino_pose_verify.cli.console import say, warn
from nino_pose_verify.cli.help import Help
from nino_pose_verify.formats.output import all_or_none, claim_folder, new_run_folder
from nino_pose_verify.report.exit_status import EXIT_DONE, EXIT_FAIL, EXIT_STATUS
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.kinds import specs
from nino_pose_verify.sim.faults import KINDS
from nino_pose_verify.sim.settings import SimSettings

if TYPE_CHECKING:
    from nino_pose_verify.sim.simulator import Simulator

_BAG = "bag"
#: The simulator's settings that choose the robot and the lab.
_RIG = ("measured_by", "flaw_scale", "lab", "robot_seed")

HELP = Help(
    "Verify a simulated robot, to see how it all works. With ROS 2 the live nodes run, and "
    "without it a simulated bag is verified.",
    {
        "A sound robot passes": "demo",
        "One whose elbow is 3 degrees off fails": "demo --fault joint_offset:r_elbow:3",
    },
    "--fault --out --duration-s --measured-by --flaw-scale --lab",
    "Exit status 0 means a pass or, with --fault, that the fault was caught.",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("--fault", metavar="KIND", help=f"inject one of {', '.join(KINDS)}")
    parser.add_argument(
        "--out", metavar="DIR", help="write the results here (default: a new folder under ./out)"
    )
    parser.add_argument(
        "--duration-s", metavar="N", help="run this long (default: until the test motion ends)"
    )
    for name in _RIG:
        spec = specs(SimSettings)[name]
        described = f"{spec.help} (default: {spec.default})"
        parser.add_argument(spec.flag, metavar=spec.kind.metavar, help=described)


def run(args: argparse.Namespace) -> int:
    """Run the demo, and return 0 if it shows what it should."""
    from nino_pose_verify.formats.inputs import STAND_IN_NOTE
    from nino_pose_verify.formats.result_folder import DOCUMENT_FILE
    from nino_pose_verify.formats.run_folders import OWN_SETTINGS_FILE
    from nino_pose_verify.formats.tables.layouts.sampler import EVENTS_FILE, POSES_FILE
    from nino_pose_verify.nodes.launching.live_settings import demo_settings
    from nino_pose_verify.report.files import RESULT_FILES
    from nino_pose_verify.sim.simulator import Simulator

    given = {name: getattr(args, name) for name in ("fault", "duration_s", *_RIG)}
    simulated, (settings,) = demo_settings([given])
    simulator = Simulator(SimSettings(**simulated))
    names = (*RESULT_FILES, POSES_FILE, EVENTS_FILE, OWN_SETTINGS_FILE, _BAG)
    folder = claim_folder(args.out, names) if args.out else new_run_folder("out", "demo")
    faults = simulated["fault"]
    say(STAND_IN_NOTE + (f" Injected fault: {', '.join(faults)}." if faults else ""))
    if simulator.settings.flaw_scale:
        say(simulator.true_errors().sentence())
    if all(map(importlib.util.find_spec, ("rclpy", "tf2_msgs"))):
        from nino_pose_verify.nodes.demo.processes import run_nodes

        say("Starting nino_sim, pose_sampler and pose_verifier, on this machine alone.\n")
        try:
            say("\n" + run_nodes(simulated | settings.as_dict(), folder))
        except KeyboardInterrupt:
            warn(f"interrupted. What was measured until then is in {folder}")
            raise
    else:
        _verify_a_bag(simulator, settings, folder)
    verdict = json.loads((folder / DOCUMENT_FILE).read_text(encoding="utf-8"))["verdict"]
    if not faults:
        return EXIT_STATUS[verdict]
    if verdict != "fail":
        warn("the fault did not make the run fail. Give it a larger size, or a longer run.")
    return EXIT_DONE if verdict == "fail" else EXIT_FAIL


def _verify_a_bag(simulator: Simulator, settings: Settings, folder: Path) -> None:
    from nino_pose_verify.api import verify
    from nino_pose_verify.formats.bags.writer import write_bag
    from nino_pose_verify.report.files import write_results
    from nino_pose_verify.report.terminal import summary

    say("ROS 2 is missing here, so no nodes run: the demo simulates a bag and verifies that.\n")
    with all_or_none(folder) as draft:
        write_bag(draft / _BAG, simulator.recording())
    result = verify(folder / _BAG, settings)
    with all_or_none(folder) as draft:
        write_results(result, draft)
    say(summary(result, folder))
