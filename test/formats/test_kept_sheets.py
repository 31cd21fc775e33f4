"""Sheets as people keep them: with sums, notes, units in the cells and odd names."""

import numpy as np
import pytest
from formats.table_samples import read

from nino_pose_verify.errors import InputError

HEADER = ["name", *(f"{body} {axis} (mm)" for body in ("reported", "measured") for axis in "xyz")]
TARGETS = [[200, 0, 150], [280, 0, 150], [200, 80, 150], [200, 0, 230], [120, -110, 90]]
every_delimiter = pytest.mark.parametrize("delimiter", ",;\t")


def measured(targets, seed=0, digits=0):
    noise = np.random.default_rng(seed).normal(0, 0.8, np.shape(targets))
    return np.hstack([targets, (targets + noise).round(digits)])


VALUES = measured(TARGETS * 2)


def named(values, names="ABCDE" * 9):
    return [[name, *(f"{v:g}" for v in row)] for name, row in zip(names, values, strict=False)]


def text_of(rows, delimiter=",", header=HEADER):
    text = "".join(delimiter.join(row) + "\n" for row in [header, *rows])
    return text.replace(".", ",") if delimiter == ";" else text


def values_in(recording):
    return np.hstack([recording.reported.position, recording.streams[0].position]).tolist()


def summary(name, values, digits=2):
    return [name, *(f"{value:.{digits}f}" for value in values)]


SUMMARIES = {
    "a sum without a name": lambda v: [summary("", v.sum(0))],
    "a sum in whole numbers": lambda v: [summary("Summe", v.sum(0), 0)],
    "a mean": lambda v: [summary("moyenne", v.mean(0))],
    "a mean in full": lambda v: [summary("平均", v.mean(0), 13)],
    "a mean of some columns": lambda v: [["Media", "", "", "", *summary("", v.mean(0))[4:]]],
    "after an empty row": lambda v: [[""] * 7, summary("Σ", v.sum(0))],
    "a whole block": lambda v: [
        summary("Kleinster", v.min(0)),
        summary("Größter", v.max(0)),
        summary("Mittel", v.mean(0)),
        summary("Streuung", v.std(0, ddof=1)),
        summary("Total", v.sum(0)),
    ],
}


@every_delimiter
@pytest.mark.parametrize("kind", SUMMARIES)
def test_a_summary_is_known_by_its_values(tmp_path, kind, delimiter):
    recording = read(tmp_path, text_of([*named(VALUES), *SUMMARIES[kind](VALUES)], delimiter))
    assert (values_in(recording), "".join(recording.labels)) == (VALUES.tolist(), "ABCDE" * 2)
    assert "of other rows, and is left out" in " ".join(recording.notes)


def test_a_mean_may_stand_on_top_or_after_each_group(tmp_path):
    top = [summary("Mittel", VALUES.mean(0)), *named(VALUES)]
    assert values_in(read(tmp_path, text_of(top))) == VALUES.tolist()
    groups = [measured([target] * 3, seed, 1) for seed, target in enumerate(TARGETS)]
    rows = [
        row
        for name, group in zip("ABCDE", groups, strict=True)
        for row in (*named(group, name * 3), summary("Mittel", group.mean(0), 4))
    ]
    assert values_in(read(tmp_path, text_of(rows))) == np.vstack(groups).tolist()


CUBE = [[x, y, z] for x in (0, 100) for y in (0, 100) for z in (0, 100)]
PLANS = {
    "a centre": np.add([*CUBE, [50, 50, 50]], [150, 20, 80]),
    "a corner": [[0, 0, 0], [100, 0, 0], [0, 100, 0], [0, 0, 100], [100, 100, 100]],
    "equal steps": np.outer(range(4), [50, 50, 50]),
    "the origin": [[200, 100, 50]] * 3 + [[0, 0, 0]],
    "one target": [[200, 100, 50]] * 12,
    "anywhere": np.random.default_rng(0).integers(100, 200, (60, 3)),
}


@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize("digits", [0, 1])
def test_no_posture_is_taken_for_a_summary(tmp_path, plan, digits):
    for seed in range(8):
        values = measured(PLANS[plan], seed, digits)
        values[:, 3:] = values[:, 3:] if seed else values[:, :3]
        rows = named(values, [f"P{i}" for i in range(len(values))])
        assert values_in(read(tmp_path, text_of(rows))) == values.tolist()


@every_delimiter
@pytest.mark.parametrize("names", ["A B #3 C #x", "#1 #2 #3 #4 #5", "1 2 #3 4 5"])
@pytest.mark.parametrize("margin", [[], [""]])
def test_a_name_may_begin_with_a_hash(tmp_path, names, delimiter, margin):
    values = measured(TARGETS, digits=3)
    rows = [[*margin, *row] for row in named(values, names.split())]
    rows.insert(2, ["# moved the lamp at 14:05"])
    recording = read(tmp_path, text_of(rows, delimiter, [*margin, *HEADER]))
    assert (values_in(recording), recording.labels) == (values.tolist(), tuple(names.split()))


def test_a_hash_before_a_number_is_a_comment(tmp_path):
    recording = read(tmp_path, "t,x,y,z\n0,1,2,3\n#0.1,1,2,4\n0.2,1,2,5\n")
    assert recording.streams[0].position[:, 2].tolist() == [3, 5]
    assert "1 of them, from line 3" in recording.notes[0]


@every_delimiter
@pytest.mark.parametrize("header", [HEADER, [each.removesuffix(" (mm)") for each in HEADER]])
def test_units_may_stand_in_the_cells(tmp_path, header, delimiter):
    values = measured(TARGETS, digits=1)
    rows = [[name, *(f"{cell} mm" for cell in cells)] for name, *cells in named(values)]
    rows[1][1], rows[2][3], rows[3][2] = "28cm", "0.15 m", "0"
    recording = read(tmp_path, text_of(rows, delimiter, header))
    assert (values_in(recording), recording.streams[0].units) == (values.tolist(), "mm")


def test_so_may_those_of_joints_and_times(tmp_path):
    recording = read(tmp_path, "t,elbow,x,y,z\n0 s,10°,1,2,3\n100 ms,0.5 rad,1,2,4\n")
    assert (recording.joints.units, recording.joints.stamps_ns[1]) == ({"elbow": "deg"}, 10**8)
    assert recording.joints.positions[:, 0] == pytest.approx([10, np.degrees(0.5)])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x_mm,y_mm,z_mm\n1,2,3\n1 deg,2,3\n", "line 3: '1 deg' in column 1"),
        ("x,y,z\n1 mm,2 mm,3 mm\n1 cm,2 mm,3 mm\n5,2 mm,3 mm\n", "line 4: '5' .* has no unit"),
        ("x,y,z\n1,1,2,3\n2,1,2,4\n", "line 2: 4 cells"),
        ("name,x,y,z,notes\nA,1,2,3,ok\nB,1,5,2,3,ok\n", "line 3: 6 cells"),
    ],
)
def test_what_is_ambiguous_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@every_delimiter
@pytest.mark.parametrize(
    "notes",
    [
        {2: ["", "Tolerance", "5", "mm"], 4: ["bumped"]},
        {0: ["", "Tolerance", "5"], 1: ["", "Ruler", "1"], 2: ["", "By", "group B"]},
        {12: ["", "Tolerance", "5", "mm"], 13: ["", "", "1", "2", "3"]},
    ],
    ids=["beside", "beside the header", "further down"],
)
def test_notes_may_stand_beside_the_table(tmp_path, notes, delimiter):
    rows = [HEADER, *named(VALUES), *[[""] * 7] * 3]
    header, *rows = [row + notes.get(i, []) for i, row in enumerate(rows)]
    recording = read(tmp_path, text_of(rows, delimiter, header))
    assert (values_in(recording), recording.joints) == (VALUES.tolist(), None)


@pytest.mark.parametrize(
    "below",
    [
        [[""] * 8, ["Tolerance", "5", "mm", *[""] * 5], ["Ruler (mm)", "1", *[""] * 6]],
        [["Mittelwert", *[""] * 6, "1.2"]],
    ],
)
def test_or_under_it(tmp_path, below):
    rows = [[*row, "1.2"] for row in named(VALUES)] + below
    assert values_in(read(tmp_path, text_of(rows, ",", [*HEADER, "error"]))) == VALUES.tolist()


def test_or_to_its_left(tmp_path):
    rows = [["", "", *row] for row in named(VALUES)]
    rows[3][0] = "bumped"
    rows.insert(5, ["lunch", *[""] * 8])
    assert values_in(read(tmp_path, text_of(rows, ",", ["", "", *HEADER]))) == VALUES.tolist()


def test_a_posture_that_was_not_measured_is_no_note(tmp_path):
    rows = [*named(VALUES), [""] * 7, ["F", "1", "2", "3", "", "", ""]]
    assert read(tmp_path, text_of(rows)).labels[-2:] == ("E", "F")
