"""Doctor's examination of every gripper that the settings name, or that the motion shows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from nino_pose_verify.data.recording import Recording
from nino_pose_verify.doctor.examiner import Examiner
from nino_pose_verify.doctor.lines import Level, Line, LiveFacts
from nino_pose_verify.doctor.starter import Choices, namespaces_for
from nino_pose_verify.doctor.tf_health import EdgeSummary
from nino_pose_verify.settings import Settings

#: Reads the input as a gripper's settings say: its chunks, and those of any mocap file.
Read = Callable[[Settings], tuple[Iterable[Recording], Iterable[Recording] | None]]


@dataclass(frozen=True)
class Gripper:
    """One gripper's settings, with what the motion has settled."""

    settings: Settings
    choices: Choices
    """What the given settings left open."""
    is_paired: bool
    """Whether the motion settled that."""


@dataclass(frozen=True)
class Examination:
    """What doctor found."""

    sections: dict[str, list[Line]]
    edges: list[EdgeSummary]
    grippers: list[Gripper]

    def count(self, level: Level) -> int:
        """Return how many lines have that level."""
        return sum(line.level == level for lines in self.sections.values() for line in lines)


def examine(read: Read, given: Sequence[Settings], live: LiveFacts | None = None) -> Examination:
    """Examine an input. Where the motion settles what is open, it is examined with that."""
    grippers, found, edges = [], [], dict[str, EdgeSummary]()
    for settings in given:
        first = Examiner(partial(read, settings), settings, live)
        edges |= {edge.child: edge for edge in first.edges}
        paired, lines = first.pair()
        if len(paired) > 1 and settings.namespace:
            remedy = "Set this gripper's gripper_frame."
            paired, lines = [], [*lines, Line("warning", "Several grippers moved.", remedy)]
        elif len(paired) > 1:
            names = namespaces_for([each.gripper_frame for each in paired])
            paired = [s.replace(namespace=name) for s, name in zip(paired, names, strict=True)]
        for examiner in (
            (Examiner(partial(read, s), s, live) for s in paired) if paired else [first]
        ):
            grippers.append(Gripper(examiner.settings, first.choices, bool(paired)))
            found.append(examiner.sections(lines))
    return Examination(_joined(grippers, found), list(edges.values()), grippers)


def _joined(grippers: list[Gripper], found: list[dict[str, list[Line]]]) -> dict[str, list[Line]]:
    """Give what holds for all grippers once, and the rest under each one's namespace."""
    sections = {}
    for title in found[0]:
        shared = [line for line in found[0][title] if all(line in each[title] for each in found)]
        sections[title] = shared
        for gripper, each in zip(grippers, found, strict=True):
            own = [line for line in each[title] if line not in shared]
            sections[f"{title} of {gripper.settings.namespace}"] = own
    return {title: lines for title, lines in sections.items() if lines}
