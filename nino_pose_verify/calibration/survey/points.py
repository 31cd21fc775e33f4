"""Known points, each with where mocap saw the marker on it: typed in, or found in a recording."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.calibration.survey.bodies import TrackedBody, naming, offered, read_body
from nino_pose_verify.data.recording import (
    METRES_PER_UNIT,
    POSTURE_SPACING_NS,
    PoseStream,
    Recording,
)
from nino_pose_verify.errors import CannotFitError, InputError, listing
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats, Ints, norm
from nino_pose_verify.geometry.rests import SEATED_M, at_rest
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import counted, joined

#: What the columns of the known positions may be called, the likeliest first.
_KNOWN = ("known", "reference", "ref", "true", "nominal", "world", "")
#: A marker rests if it is seated for this long. People are asked for 3 s.
_REST_S = 1.0
#: No more ways to choose among too many rests are tried.
_MOST_CHOICES = 20_000


@dataclass(frozen=True, eq=False)
class Points:
    """n points as (n, 3) in metres: known in W, and measured in M."""

    labels: tuple[str, ...]
    known_m: Floats
    measured_m: Floats
    base_name: str


def read_points(
    table: Recording, touches: Recording | None, probe: str, settings: Settings, notes: list[str]
) -> Points:
    """Pair each row of the table with its measured columns, or else with a rest in ``touches``."""
    known, labels, others = known_rows(table, notes, "point", alone=touches is not None)
    known_m, stamps_ns = known.position, known.stamps_ns
    unused = [*(table.joints.names if table.joints else ()), *(e.name for e in others if touches)]
    if unused:
        notes.append(remark("columns_unused", names=unused, path=table.path))

    recording = touches or replace(table, kind="postures", streams=others)
    if not (touches or offered(recording, settings)):
        raise InputError(
            f"{table.path} has no measured positions. Add the columns measured_x, measured_y and "
            "measured_z, or give a recording of the marker with --touches."
        )
    if probe:
        settings = naming(probe, "--probe", recording, settings)
    elif not touches and len(offered(recording, settings)) == 1:
        settings = settings.replace(mocap_body="")
    body = read_body(recording, settings, notes, rests=True)
    if body.has_orientation:
        notes.append(remark("probe_is_body"))
    if touches:
        return Points(labels, known_m, _touched(body, known_m, notes), body.base_name)
    seen = np.isin(stamps_ns, body.track.stamps_ns)
    if not seen.all():
        unseen = [*itertools.compress(labels, ~seen)]
        notes.append(remark("rows_unmeasured", what="position", labels=unseen))
    labels = tuple(itertools.compress(labels, seen))
    return Points(labels, known_m[seen], body.track.poses.position_m, body.base_name)


def known_rows(
    table: Recording, notes: list[str], row: str, *, alone: bool = False
) -> tuple[PoseStream, tuple[str, ...], list[PoseStream]]:
    """Return a table's known body in metres, each ``row``'s name, and its other bodies.

    A body that is ``alone`` may have any name.
    """
    named = [each for name in _KNOWN for each in table.streams if each.body.lower() == name]
    found = named or (table.streams if alone and len(table.streams) == 1 else [])
    if table.kind == "bag" or not found or len({len(each) for each in table.streams}) > 1:
        raise InputError(
            f"{table.path} is no table of known {row}s. It needs a row for each, under a header "
            f"such as {row}, known_x_mm, known_y_mm, known_z_mm."
        )
    known = found[0]
    stamps_ns = np.arange(len(known)) * POSTURE_SPACING_NS
    typed = table.labels or [""] * len(known)
    labels = tuple(label or str(number) for number, label in enumerate(typed, 1))
    others = [replace(each, stamps_ns=stamps_ns) for each in table.streams if each is not known]
    known = replace(known, stamps_ns=stamps_ns)
    if any(each.pictures for each in others):  # Further pictures only serve the lens.
        rows = np.flatnonzero(~np.isnan(known.position).all(axis=1))
        known, others, labels = (
            known[rows],
            [each[rows] for each in others],
            tuple(labels[i] for i in rows),
        )
    known_m = known.position * METRES_PER_UNIT[known.units or "m"]
    if blank := [labels[i] for i in np.flatnonzero(np.isnan(known_m).any(axis=1))]:
        raise InputError(f"{table.path} has no known position for {listing(blank)}. Fill it in.")
    if not known.units:
        notes.append(remark("known_in_metres"))
    return replace(known, position=known_m, units="m"), labels, others


def _touched(body: TrackedBody, known_m: Floats, notes: list[str]) -> Floats:
    """Return the place of the rest on each point. Of too many, take those as far apart as they."""
    rests, count = _rests(body), len(known_m)
    places_m = np.array([np.median(body.track.poses.position_m[rest], axis=0) for rest in rests])
    times = [body.when(body.track.stamps_ns[rest[0]]) for rest in rests]
    if not 0 < math.comb(len(rests), count) <= _MOST_CHOICES:
        at = f" (at {joined(times, 12)})" if times else ""
        raise CannotFitError(
            f"{repr(body.name) if body.name else 'the marker'} rests in "
            f"{counted(len(rests), 'place')}{at}, but the table has {counted(count, 'point')}. "
            "Hold it still on each for 3 s, in the table's order, and keep it moving in between. "
            "If that is the wrong body, name the right one with --probe."
        )
    choices = np.array(list(itertools.combinations(range(len(rests)), count)))
    apart_m, wanted_m = (norm(p[:, None] - p) for p in (places_m, known_m))
    best = min(choices, key=lambda rows: np.sum((apart_m[np.ix_(rows, rows)] - wanted_m) ** 2))
    if spare := [time for row, time in enumerate(times) if row not in best]:
        notes.append(remark("spare_rests", times=spare))
    return np.asarray(places_m[best])


def _rests(body: TrackedBody) -> list[Ints]:
    """Return the frames of each rest. Each row of a posture table is at rest."""
    p, still = body.track.poses.position_m, np.ones(len(body.track), dtype=bool)
    if len(p) > 1 and not body.is_posture_table:
        period_s = np.ptp(body.track.stamps_ns) / NS_PER_S / (len(p) - 1)
        still = at_rest(body.track.poses, round(_REST_S / 2 / period_s), SEATED_M)
    frames = np.flatnonzero(still)
    moves = norm(np.diff(p[frames], axis=0)) > 2 * SEATED_M
    return np.split(frames, 1 + np.flatnonzero(moves)) if still.any() else []
