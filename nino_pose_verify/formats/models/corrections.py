"""corrections.yaml: what a URDF cannot hold of an identified robot."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import yaml

from nino_pose_verify.errors import InputError, did_you_mean, listing, naming
from nino_pose_verify.formats.models.reader import load_model
from nino_pose_verify.kinematics.corrected_robot import CorrectedRobot
from nino_pose_verify.kinematics.corrections import Corrections, JointCorrection, OriginCorrection
from nino_pose_verify.kinematics.model import KinematicChain, RobotModel
from nino_pose_verify.kinematics.wiring import Wiring
from nino_pose_verify.paths import user_path
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.kinds import TEXT, Kind, Spec, integer, number, numbers
from nino_pose_verify.settings.parameter_files import is_parameter_file, load_yaml

#: Version 1 has one chain, no mixing, no ranges, and nothing beyond them.
FORMAT_VERSION = 2
_HEAD = """\
# Made by nino-verify identify, for the model that is named below and no other.
# The node joint_corrector and the setting robot_corrections apply it to joint feedback.
# Values are in radians and metres.
"""
_OF_ALL = ("mixing", "beside")
_OF_A_CHAIN = tuple(each.name for each in fields(Corrections) if each.name not in _OF_ALL)
_KEYS = ("format_version", "robot_model", *_OF_A_CHAIN, *_OF_ALL)
_REMEDY = "Put it right, or make the file again with 'nino-verify identify'."


def format_corrections(corrections: Corrections, model_file: str) -> str:
    """Return the file's text. ``model_file`` is the name of the model's, which lies beside it."""
    first, *beside = ({k: asdict(one)[k] for k in _OF_A_CHAIN} for one in corrections.each)
    document = {"format_version": FORMAT_VERSION, "robot_model": model_file, **first}
    document |= {"mixing": {name: dict(row) for name, row in corrections.mixing.rows}}
    document |= {"beside": beside}
    text = yaml.safe_dump(document, default_flow_style=None, sort_keys=False, allow_unicode=True)
    return _HEAD + text


def load_robot(settings: Settings) -> tuple[RobotModel | None, Corrections | None]:
    """Return the model that the settings name, and any corrections, which are those for it."""
    if not (path := model_path(settings)):
        return None, None
    model = load_model(path, settings.dh_convention, settings.xacro_args)
    return model, corrections_for(model, path, settings)


def model_path(settings: Settings) -> str:
    """Return ``robot_model``, else the model that lies beside the corrections, else nothing."""
    if settings.robot_model or not settings.robot_corrections:
        return settings.robot_model
    _, own = read_corrections(settings.robot_corrections)
    if not own.is_file():
        raise InputError(
            f"{settings.robot_corrections} was made for the robot model {own.name!r}, which is not "
            "beside it. Keep the two files in one folder, or set robot_model to that file."
        )
    return str(own)


def corrections_for(model: RobotModel, name: str, settings: Settings) -> Corrections | None:
    """Return ``robot_corrections``, or raise if they are not for the model, read from ``name``."""
    if not (path := settings.robot_corrections):
        return None
    corrections, own = read_corrections(path)
    if others := [one for one in corrections.each if not one.are_for(model)]:
        remedy = f"Use {own}, which identify wrote with them, or go without robot_corrections."
        if user_path(name).resolve() == own.resolve():
            remedy = "One of the two has been changed. Restore it, or run identify again."
        raise InputError(
            f"{path} holds corrections for another robot model than {name}: the chain from "
            f"{others[0].from_link!r} to {others[0].to_link!r} differs. {remedy}"
        )
    with naming(str(path)):
        for one in corrections.each:
            _check_joints(one, model.chain(one.from_link, one.to_link))
        with naming("mixing"):
            _check_mixing(corrections, model)
    return corrections


def _check_joints(corrections: Corrections, chain: KinematicChain) -> None:
    if not chain.joint_names:
        raise InputError(f"no joint moves between from_link and to_link. {_REMEDY}")
    places = [step.joint.name for step in chain.places]
    for key, known in (("joints", chain.joint_names), ("origins", places)):
        for name in (key, f"{key}_beyond"):
            with naming(name):
                _check_keys(getattr(corrections, name), known, required=False)


def _check_mixing(corrections: Corrections, model: RobotModel) -> None:
    groups = [each.limbs.joint_names for each in CorrectedRobot.parts_of(model, corrections)]
    for name, row in corrections.mixing.rows:
        known = next((group for group in groups if name in group), groups[0])
        _check_keys([name, *dict(row)], known, required=False)


def read_corrections(path: str | Path) -> tuple[Corrections, Path]:
    """Return a file's corrections, and where the model that it names should lie."""
    with naming(str(path)):
        document = load_yaml(Path(path))
        if is_parameter_file(document):
            raise InputError(
                "this is a parameter file, not corrections. Give it with --config or "
                "--params-file, and set robot_corrections to the corrections.yaml of identify."
            )
        if not (isinstance(document, dict) and document.keys() & set(_KEYS)):
            raise InputError(
                "no corrections found. Give the corrections.yaml that 'nino-verify identify' wrote."
            )
        version = FORMAT_VERSION
        if "format_version" in document:
            version = _value(document, "format_version", integer(1, 10**6))
            if version > FORMAT_VERSION:
                raise InputError(
                    f"format version {version}, but this release reads {FORMAT_VERSION}. "
                    "Update nino_pose_verify."
                )
        if version == 1:
            document = {"joints_beyond": {}, "origins_beyond": {}} | document
        document = {"mixing": {}, "beside": []} | document
        _check_keys(document, _KEYS)
        each = [_of_a_chain(document, version)]
        with naming("beside"):
            if not isinstance(document["beside"], list):
                raise InputError(f"a list of chains is to follow. {_REMEDY}")
            for entry in document["beside"]:
                _check_keys(_mapping(entry), _OF_A_CHAIN)
                each.append(_of_a_chain(entry, version))
        with naming("mixing"):
            rows = tuple(
                (name, tuple((of, _value(row, of, number(-100, 100))) for of in _mapping(row)))
                for name, row in _mapping(document["mixing"]).items()
            )
        corrections = replace(Corrections.of(each), mixing=Wiring(rows))
        return corrections, user_path(path).parent / _value(document, "robot_model", TEXT)


def _of_a_chain(document: Mapping[str, Any], version: int) -> Corrections:
    down = None if document["down"] is None else _value(document, "down", _list_of(3))
    if down and max(map(abs, down)) < 1e-6:
        raise InputError(f"down is gravity's direction, which cannot be zero. {_REMEDY}")
    joints = _by_joint(document, "joints", JointCorrection, ["range"] * (version == 1))
    if wrong := [name for name, j in joints.items() if sorted(j.range) != [*j.range]]:
        raise InputError(f"the range of {wrong[0]!r} must have its lowest end first. {_REMEDY}")
    return Corrections(
        from_link=_value(document, "from_link", TEXT),
        to_link=_value(document, "to_link", TEXT),
        checksum=_value(document, "checksum", TEXT),
        point_m=_value(document, "point_m", _list_of(3)),
        down=down,
        joints=joints,
        origins=_by_joint(document, "origins", OriginCorrection),
        joints_beyond=_by_joint(document, "joints_beyond", JointCorrection),
        origins_beyond=_by_joint(document, "origins_beyond", OriginCorrection),
    )


def _by_joint(
    document: Mapping[str, Any], key: str, entry_class: Any, lacking: Collection[str] = ()
) -> dict[str, Any]:
    """Return an entry for each joint. Its values have the shapes of the class's defaults."""
    kinds = {
        each.name: (_list_of(len(each.default)) if each.default else numbers(2))
        if isinstance(each.default, tuple)
        else number(1e-12 if each.name == "reversal" else -1e7, 1e7)
        for each in fields(entry_class)
        if each.name not in lacking
    }
    entries = {}
    with naming(key):
        for joint, entry in _mapping(document[key]).items():
            with naming(repr(joint)):
                _check_keys(_mapping(entry), kinds)
                entries[joint] = entry_class(**{n: _value(entry, n, k) for n, k in kinds.items()})
    return entries


def _list_of(count: int) -> Kind:
    return numbers(count, or_none=False)


def _value(mapping: Mapping[str, Any], key: str, kind: Kind) -> Any:
    if mapping[key] in (None, ""):
        raise InputError(f"{key} has no value. {_REMEDY}")
    try:
        return Spec(key, (), kind, "", "").convert(mapping[key])
    except InputError as error:
        raise InputError(f"{error} {_REMEDY}") from None


def _mapping(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"lines of 'name: value' are to follow, not {value!r:.60}. {_REMEDY}")
    return value


def _check_keys(given: Collection[str], known: Collection[str], *, required: bool = True) -> None:
    for key in given:
        if key not in known:
            raise InputError(
                f"{key!r}{did_you_mean(str(key), known)} is none of {listing(known)}. {_REMEDY}"
            )
    if required and (missing := [key for key in known if key not in given]):
        raise InputError(f"there is no {listing(missing)}. {_REMEDY}")
