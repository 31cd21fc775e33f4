"""Describe the public surface as plain data, and compare it with that of release 0.1.0.

The YAML files beside this one and everything in files/ come from that release. Add to them when
more is released, but never change what is there to make a test pass.
"""

import ast
import contextlib
import dataclasses
import inspect
import io
import json
import time
from pathlib import Path

import yaml

import nino_pose_verify
from nino_pose_verify.cli.main import build_parser, main

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
FILES = HERE / "files"
NODES = ("nino_sim", "pose_sampler", "pose_verifier")
INTERNAL_FIELDS = ("rows", "judged_rows")
#: Lists under these keys may grow at the end, or anywhere. Any other list must stay as it is.
GROW_AT_THE_END = ("positional", "fields", "columns")
GROW_ANYWHERE = ("choices", "names", "keyword", "attributes", "bases", "keys")


def frozen(name):
    return yaml.safe_load((HERE / f"{name}.yaml").read_text())


def losses(then, now, path=()):
    """Return a line for each thing that was removed or changed. Additions are none."""
    where, key = " / ".join(path), path[-1] if path else ""
    if isinstance(then, dict) and isinstance(now, dict):
        gone = [f"{where} / {name} is gone" for name in then if name not in now]
        kept = (name for name in then if name in now)
        return gone + [line for k in kept for line in losses(then[k], now[k], (*path, k))]
    if isinstance(then, list) and isinstance(now, list):
        if key in GROW_ANYWHERE:
            return [f"{where} / {name} is gone" for name in then if name not in now]
        if key in GROW_AT_THE_END:
            now = now[: len(then)]
    return [] if then == now else [f"{where} was {then!r}, and is {now!r}"]


def plain(value):
    return json.loads(json.dumps(value, default=repr))


def run(*words, status=0):
    """Run nino-verify, and return what it printed."""
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert main([str(word) for word in words]) == status
    return out.getvalue()


def command(name):
    """Describe the arguments of a command, or with None those of nino-verify itself."""
    parser = build_parser(name)
    if name:
        parser = next(a for a in parser._actions if isinstance(a.choices, dict)).choices[name]
    flags = {flag: _argument(a) for a in parser._actions for flag in a.option_strings}
    return {
        "positional": [_argument(a) for a in parser._actions if name and not a.option_strings],
        "required": [
            a.option_strings[0] for a in parser._actions if a.option_strings and a.required
        ],
        "required_positionals": sum(a.required for a in parser._actions if not a.option_strings),
        "flags": flags,
    }


def _argument(action):
    described = {"takes": 1 if action.nargs is None else action.nargs, "default": action.default}
    if not action.option_strings:
        described = {"name": action.metavar or action.dest, **described}
    if type(action).__name__ == "_AppendAction":
        described["repeats"] = True
    if action.choices:
        described["choices"] = list(action.choices)
    return plain(described)


def signature(function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return {
        "positional": [p.name for p in named if p.kind != p.KEYWORD_ONLY],
        "keyword": [p.name for p in named if p.kind != p.POSITIONAL_ONLY],
        "required": [p.name for p in named if p.default is p.empty],
        "defaults": {p.name: plain(p.default) for p in named if p.default is not p.empty},
        "variadic": {p.kind.description: True for p in parameters if p not in named},
    }


def _public_fields(cls):
    fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
    return [f for f in fields if f.name[0] != "_" and f.name not in INTERNAL_FIELDS]


def members(cls):
    fields = _public_fields(cls)
    found = {
        name: getattr(cls, name)
        for base in cls.__mro__
        if base.__module__ != "builtins"
        for name in vars(base)
        if name[0] != "_" or name in ("__matmul__", "__getitem__", "__len__", "__iter__")
        if name not in (*INTERNAL_FIELDS, *(f.name for f in fields))
    }
    defaults = {
        f.name: f.default if f.default_factory is dataclasses.MISSING else f.default_factory()
        for f in fields
        if not f.kw_only
    }
    return {
        "fields": list(defaults),
        "defaults": {k: plain(v) for k, v in defaults.items() if v is not dataclasses.MISSING},
        "attributes": [name for name, value in found.items() if not inspect.isroutine(value)],
        "methods": {k: signature(v) for k, v in found.items() if inspect.isroutine(v)},
    }


def exported():
    described = {}
    for name in nino_pose_verify.__all__:
        value = getattr(nino_pose_verify, name)
        if not inspect.isclass(value):
            described[name] = signature(value) if callable(value) else {}
        elif issubclass(value, Exception):
            described[name] = {"bases": [base.__name__ for base in value.__mro__[1:-2]]}
        else:
            described[name] = members(value)
    described["Pose"]["call"] = signature(nino_pose_verify.Pose)
    return described


def parts(value, path):
    """Describe the types within a result, by how a caller reaches them. Their names are free."""
    described = {}
    for field in _public_fields(type(value)):
        part, where = getattr(value, field.name), f"{path}.{field.name}"
        if isinstance(part, tuple) and part:
            part, where = part[0], f"{where}[]"
        if type(part).__name__ in nino_pose_verify.__all__:
            described[where] = type(part).__name__
        elif dataclasses.is_dataclass(part):
            described |= {where: members(type(part)), **parts(part, where)}
    return described


def defaults(settings_class):
    return plain(dataclasses.asdict(settings_class()))


def console_scripts():
    """Return the names in setup.py's list, which cannot be imported without running it."""
    (scripts,) = (
        value
        for node in ast.walk(ast.parse((ROOT / "setup.py").read_text()))
        if isinstance(node, ast.Dict)
        for key, value in zip(node.keys, node.values, strict=True)
        if getattr(key, "value", None) == "console_scripts"
    )
    lines = eval(ast.unparse(scripts), {"PACKAGE": "nino_pose_verify"})
    return [line.partition("=")[0].strip() for line in lines]


def launch_arguments(name):
    """Return the defaults, by running only ARGUMENTS and its imports: the rest needs launch."""
    body = ast.parse((ROOT / "launch" / name).read_text()).body
    (value,) = (
        node.value
        for node in body
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "ARGUMENTS"
    )
    used = {node.id for node in ast.walk(value) if isinstance(node, ast.Name)}
    scope = {}
    for node in body:
        if isinstance(node, ast.ImportFrom):
            node.names = [alias for alias in node.names if (alias.asname or alias.name) in used]
            if node.names:
                exec(ast.unparse(node), scope)
    return {argument.name: argument.default for argument in eval(ast.unparse(value), scope)}


def key_paths(value, path=""):
    """Return the path of every key of a JSON document, with [] for the items of a list."""
    if isinstance(value, list):
        return sorted({found for item in value for found in key_paths(item, f"{path}[]")})
    if not isinstance(value, dict):
        return []
    inner = {f"{path}.{key}".lstrip("."): item for key, item in value.items()}
    return sorted({*inner, *(found for key in inner for found in key_paths(inner[key], key))})


def columns(path):
    return next(line for line in path.read_text().splitlines() if line[0] != "#").split(",")


def simulate(folder):
    """Write two bags: a procedure with a fault to find, and a varied motion to calibrate from."""
    rates = ("--tf-rate-hz", 10, "--mocap-rate-hz", 20)
    run("simulate", "--out", folder / "varied", *rates, "--duration-s", 12, "--mocap-table")
    joints = ("--joints", "r_shoulder_pitch", "r_shoulder_roll", "r_elbow", "r_wrist_roll")
    pace = ("--visits", 3, "--max-joint-speed-deg-per-s", 90)
    run("plan", *_model(folder), *joints, *pace, "--out", folder / "out" / "plan")
    motion = ("--trajectory", folder / "out" / "plan" / "trajectory.csv")
    run("simulate", "--out", folder / "procedure", *rates, *motion, "--fault", "units")


def result_types(folder):
    def given(name):
        return folder / name / "bag", nino_pose_verify.Settings.load(
            folder / name / "settings.yaml"
        )

    return {
        **parts(nino_pose_verify.verify(*given("procedure")), "VerificationResult"),
        **parts(nino_pose_verify.calibrate(*given("varied")), "CalibrationResult"),
    }


def outputs(folder):
    """Run the commands, and describe their JSON, their CSV files and the names of all files."""
    faulty, varied = (
        (folder / name / "bag", "--config", folder / name / "settings.yaml")
        for name in ("procedure", "varied")
    )
    out = folder / "out"
    gaze = ("--gaze-frame", "r_gripper", "--pose-convention", "rep103")
    printed = {
        name: json.loads(run(name, *words, "--json", "--out", out / name, status=status))
        for name, words, status in (
            ("verify", faulty, 1),
            ("calibrate", varied, 0),
            ("doctor", varied, 0),
            ("sample", (*varied, *gaze), 0),
            ("convert", varied, 0),
        )
    }
    misread = (*varied, "--mocap-units", "mm", "--json")
    printed["calibrate with findings"] = json.loads(run("calibrate", *misread, status=3))
    printed["fk"] = json.loads(run("fk", *_model(folder), "--json"))
    written = json.loads((out / "verify" / "result.json").read_text())
    assert key_paths(written) == key_paths(printed.pop("verify"))
    documents = {"result.json": written, **printed}
    tables = {path.relative_to(out).as_posix(): path for path in sorted(out.glob("*/*.csv"))}
    tables["simulate/mocap.csv"] = folder / "varied" / "mocap.csv"
    return {
        "names": sorted(path.relative_to(out).as_posix() for path in out.glob("*/*")),
        "json": {name: {"keys": key_paths(each)} for name, each in documents.items()},
        "csv": {name: {"columns": columns(path)} for name, path in tables.items()},
    }


def _model(folder):
    urdf = next(Path(nino_pose_verify.__file__).parent.rglob("stand_in.urdf"))
    return "--config", folder / "varied" / "settings.yaml", "--robot-model", urdf


def start_nodes(ros):
    """Start the three nodes, and return each one's parameters."""
    from rcl_interfaces.srv import ListParameters

    given = {"gripper_frame": "r_gripper", "pose_convention": "rep103"}
    given |= {"position_tolerance_m": 0.005, "orientation_tolerance_deg": 2.0}
    ros.start("nino_sim", motion="rest", duration_s=200.0, sway_m=0.0)
    ros.start("pose_sampler", **given)
    ros.start("pose_verifier", **given)
    request = ListParameters.Request()
    return {
        name: ros.ask(ListParameters, f"/{name}/list_parameters", request).result.names
        for name in NODES
    }


def graph(ros, name):
    """Describe a running node's topics, services and statuses, without those of every ROS node."""

    def own(ask):
        return {
            topic: types[0]
            for topic, types in sorted(ask(name, "/"))
            if not types[0].startswith(("rcl_interfaces/", "type_description_interfaces/"))
        }

    statuses = {s.name for s in ros.diagnostics if s.name.startswith(f"{name}: ")}
    return {
        "publishes": own(ros.node.get_publisher_names_and_types_by_node),
        "subscribes": own(ros.node.get_subscriber_names_and_types_by_node),
        "services": own(ros.node.get_service_names_and_types_by_node),
        "statuses": {"names": sorted(statuses)},
    }


def graph_losses(ros, name, then):
    """Return what a node lacks, once discovery has had its time."""
    ros.wait_for(lambda: name in ros.node.get_node_names(), f"the node {name}")
    deadline = time.monotonic() + 20
    ros.wait_for(lambda: not losses(then, graph(ros, name)) or time.monotonic() > deadline)
    return losses(then, graph(ros, name))
