import numpy as np
import pytest

from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.models.reader import load_model

HEADER = "joint,a_m,d_m,alpha_rad,theta_offset_rad\n"
ROWS = [(0.1, 0.3, np.pi / 2, 0.2), (0.25, -0.05, 0.0, 0.0), (0.0, 0.12, -np.pi / 2, -1.0)]


@pytest.fixture
def load(tmp_path):
    def read(text, convention="standard"):
        (tmp_path / "dh").write_text(text, encoding="utf-8")
        return load_model(tmp_path / "dh", convention)

    return read


def textbook_matrix(convention, a, d, alpha, theta):
    c, s, ca, sa = np.cos(theta), np.sin(theta), np.cos(alpha), np.sin(alpha)
    if convention == "standard":
        rows = [[c, -s * ca, s * sa, a * c], [s, c * ca, -c * sa, a * s], [0, sa, ca, d]]
    else:
        rows = [[c, -s, 0, a], [s * ca, c * ca, -sa, -d * sa], [s * sa, c * sa, ca, d * ca]]
    return np.array([*rows, [0, 0, 0, 1]])


@pytest.mark.parametrize("convention", ["standard", "modified"])
def test_every_link_matches_the_textbook_matrices(load, convention):
    lines = [f"j{i},{a},{d},{alpha},{theta}\n" for i, (a, d, alpha, theta) in enumerate(ROWS)]
    model, q = load(HEADER + "".join(lines), convention), [0.4, -0.7, 1.1]
    assert (model.links, model.tip) == (("base", "j0", "j1", "j2", "tool"), "tool")
    X = np.eye(4)
    for i, (a, d, alpha, theta) in enumerate(ROWS):
        X = X @ textbook_matrix(convention, a, d, alpha, theta + q[i])
        assert model.chain("base", f"j{i}").forward(q[: i + 1]).as_matrix() == pytest.approx(X)
    back = model.chain("tool", "base").forward(q[::-1]).as_matrix()
    assert back == pytest.approx(np.linalg.inv(X))


@pytest.mark.parametrize(
    "text",
    [
        "joint,a,d,alpha,theta\n,mm,m,deg,deg\nj,100,0.3,90\N{DEGREE SIGN},q1\n",
        "My arm\n\nJoint;A (mm);D [cm];Alpha (°);Theta offset (deg)\nj;100,0;30;90;0\n",
        "i\t\u03b1_i [rad]\ta_i [m]\td_i [m]\tnotes\nj\tpi/2\t0.1\t0.3\tfirst\n",
    ],
)
def test_tables_as_people_type_them(load, text):
    X = load(text).chain("base", "tool").forward([0.5])
    assert X.as_matrix() == pytest.approx(textbook_matrix("standard", 0.1, 0.3, np.pi / 2, 0.5))


def test_prismatic_and_fixed_rows_and_limits(load):
    model = load("type,a_m,d_m,alpha_deg,lower_mm,upper_mm\nP,0,1,0,0,200\nfixed,2,0,0\n")
    chain = model.chain("base", "tool")
    assert chain.joint_names == ("q1",)
    assert chain.joints[0].upper == 0.2
    assert chain.forward([0.1]).position_m == pytest.approx([2, 0, 1.1])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x,y\n1,2\n", "no URDF, xacro or DH table"),
        (HEADER, "no rows"),
        ("a_m,d_m\n1,2\n", "no column 'alpha'"),
        ("a,d,alpha\n1,2,0\n", "a_m or a_mm"),
        ("a_m,d_m,alpha_rad,thetta_rad\n1,2,0,1\n", "did you mean 'theta'"),
        ("a_m,d_m,alpha_rad,a_mm\n1,2,0,1\n", "repeated"),
        (HEADER + "j,1,,0,0\n", "line 2: d has no value"),
        (HEADER + "j,1,1,90,0\n", "alpha_deg"),
        (HEADER + "j,0,1,0,0,0\n", "no heading"),
        (HEADER + "j,1,1,0,0\n" * 2, "named 'j'"),
        (HEADER + "Total,1,1,0,0\n", "totals"),
        (HEADER + "base,1,1,0,0\n", "'base' is kept"),
        (HEADER + "j,1,1,0,0\n" * 300, "at most"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_tables_get_a_clear_error(load, text, words):
    with pytest.raises(InputError, match=words):
        load(text)


def test_the_convention_has_no_default(load):
    with pytest.raises(InputError, match="dh_convention"):
        load(HEADER + "j,1,1,0,0\n", None)


def test_the_motoman_table_gives_the_distances_that_the_tracker_measured(shared_data):
    rows = np.loadtxt(shared_data / "motoman/updated_leica.csv", delimiter=",", skiprows=1)
    model = load_model(shared_data / "motoman/dh_right_arm.csv", "standard")
    calculated = model.chain("base", "tool").forward(rows[:, 1:8]).position_m
    steps = [np.linalg.norm(np.diff(p, axis=0), axis=1) for p in (calculated, rows[:, 8:11])]
    assert np.corrcoef(*steps)[0, 1] > 0.95


TEXTBOOK = """\
i,type,alpha_{i-1} (rad),a_{i-1} (mm),d_i (mm),theta_i (deg)
1,R,3*pi/2,20,100,theta1 - 90
2,P,0,0,d2 + 50,10
"""


def test_a_textbook_table_names_its_variables(load):
    X = load(TEXTBOOK, "modified").chain("base", "tool").forward([0.5, 0.01])
    first = textbook_matrix("modified", 0.02, 0.1, 1.5 * np.pi, 0.5 - np.pi / 2)
    second = textbook_matrix("modified", 0, 0.06, 0, np.radians(10))
    assert X.as_matrix() == pytest.approx(first @ second)


@pytest.mark.parametrize(
    ("text", "convention", "message"),
    [
        (TEXTBOOK, "standard", "Set dh_convention to modified"),
        (TEXTBOOK.replace(",P,", ",R,"), "modified", "line 3: 'd2 . 50'"),
        ("a_m,d_m,alpha_deg\n0.1,0,-1.5708\n", "standard", "alpha_rad"),
        ("a_m,d_m,alpha_deg\n130,0,90\n", "standard", "a_mm"),
        ("a_m,d_m,alpha_rad,lower_rad\n0.1,0,0,-90\n", "standard", "lower_deg"),
    ],
)
def test_a_table_that_contradicts_itself_is_refused(load, text, convention, message):
    with pytest.raises(InputError, match=message):
        load(text, convention)
