"""A new effect and a new instrument, each written whole as docs/reference/architecture.md says."""

import numpy as np
from scenarios import SETTINGS, mocap_times, robot_times, wander

from nino_pose_verify import Pose, PoseSeries, verify
from nino_pose_verify.diagnosis import search
from nino_pose_verify.estimation.terms.term import Term, shifts
from nino_pose_verify.formats.tables import reader
from nino_pose_verify.formats.tables.block import find_block
from nino_pose_verify.formats.tables.streams import export_reading, pose_stream
from nino_pose_verify.formats.tables.times import read_stamps


class Creep(Term):
    """The gripper sinks by so many metres a second."""

    parameter = kind = "creep"

    def on_gripper(self, model, X_WG):
        return Pose(self._sinks(model) * model.value(self)) @ X_WG

    def jacobian(self, model):
        return shifts(-self._sinks(model)[..., None])

    def _sinks(self, model):
        return np.outer(model.observations.elapsed_s, (0, 0, -1))


def is_total_station(head):
    return head[0][0] == "TOTAL STATION"


def read_total_station(sheet, _settings):
    """Each row has the time, a bearing and an elevation in radians, and a range in metres."""
    block = find_block(sheet, 1)
    columns = block.read(4, [1, 2, 3], times=[0])
    bearing, elevation, range_m = columns.stack([1, 2, 3]).T
    level = np.cos(elevation)
    position = range_m * [level * np.cos(bearing), level * np.sin(bearing), np.sin(elevation)]
    streams = [pose_stream(read_stamps(columns, 0, "s"), "prism", position.T, "m", None)]
    sheet.reading.append(export_reading(streams))
    return block.recording("a total station's log", streams)


def series(t, sunk_m=0.0):
    position, quaternion = wander(t)
    position[:, 2] -= sunk_m
    position += np.random.default_rng(len(t)).normal(0, 5e-5, position.shape)
    return PoseSeries(t + 1, np.hstack([position, quaternion]))


def test_a_diagnosis_names_a_new_effect_and_quotes_its_correction(monkeypatch):
    robot, seen = series(robot_times(20)), series(mocap_times(20), 0.001 * mocap_times(20))
    assert verify(robot, SETTINGS, mocap=seen).findings[0].kind != "creep"

    monkeypatch.setattr(search, "TERMS", (*search.TERMS, Creep))
    (finding,) = verify(robot, SETTINGS, mocap=seen).findings
    assert finding.kind == "creep"
    assert finding.position_after_m < 0.0005 < 0.015 < finding.position_before_m


def test_a_new_instrument_gets_a_verdict(monkeypatch, tmp_path):
    monkeypatch.setattr(
        reader, "EXPORTS", (*reader.EXPORTS, (is_total_station, read_total_station))
    )
    t, limits = mocap_times(20), SETTINGS.replace(orientation_tolerance_deg=None)
    for sunk_m, verdict in ((0.001, "pass"), (0.008, "fail")):
        x, y, z = wander(t)[0].T - np.array([[0], [0], [sunk_m]])
        rows = [t + 1, np.arctan2(y, x), np.arctan2(z, np.hypot(x, y)), np.hypot(np.hypot(x, y), z)]
        path = tmp_path / f"{verdict}.csv"
        np.savetxt(path, np.transpose(rows), "%.7f", ",", header="TOTAL STATION", comments="")
        result = verify(series(robot_times(20)), limits, mocap=path)
        assert result.verdict == verdict
        assert abs(result.position_error_m.median - sunk_m) < 1e-4
