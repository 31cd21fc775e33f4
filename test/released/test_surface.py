"""What release 0.1.0 made public may grow, and may not otherwise change."""

import pytest
from released import surface
from released.surface import frozen, losses
from ros_support import ros_system

from nino_pose_verify import Settings
from nino_pose_verify.sim.settings import SimSettings

COMMANDS, SETTINGS, LAUNCH = frozen("commands"), frozen("settings"), frozen("launch")
CLASSES = {"Settings": Settings, "SimSettings": SimSettings}


def setting_names(classes):
    return [name for each in classes for name in SETTINGS[each]["defaults"]]


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    surface.simulate(folder)
    return folder


@pytest.mark.parametrize(
    ("now", "allowed"),
    [
        ({"fields": ["a", "b", "c"], "choices": ["y", "x"], "default": 1, "new": 2}, True),
        ({"fields": ["b", "a"], "choices": ["x"], "default": 1}, False),
        ({"fields": ["a", "c", "b"], "choices": ["x"], "default": 1}, False),
        ({"fields": ["a", "b"], "choices": ["y"], "default": 1}, False),
        ({"fields": ["a", "b"], "choices": ["x"], "default": 2}, False),
        ({"fields": ["a", "b"], "choices": ["x"]}, False),
    ],
)
def test_only_additions_are_allowed(now, allowed):
    assert (losses({"fields": ["a", "b"], "choices": ["x"], "default": 1}, now) == []) == allowed


def test_console_scripts_and_flags_without_a_command():
    assert set(COMMANDS["console_scripts"]) <= set(surface.console_scripts())
    assert {"-h", "--help", "--version"} <= set(surface.command(None)["flags"])


@pytest.mark.parametrize("name", COMMANDS["commands"])
def test_command(name):
    then = dict(COMMANDS["commands"][name])
    for each in then.pop("settings"):
        then["flags"] = then["flags"] | COMMANDS["setting_flags"][each]
    assert losses(then, surface.command(name)) == []


@pytest.mark.parametrize("name", CLASSES)
def test_settings_keep_their_defaults_and_choices(name):
    assert losses(SETTINGS[name]["defaults"], surface.defaults(CLASSES[name])) == []
    for setting, choices in SETTINGS[name]["choices"].items():
        assert [getattr(CLASSES[name](**{setting: c}), setting) for c in choices] == choices


def test_exported_names():
    assert losses(frozen("python")["exported"], surface.exported()) == []


def test_types_within_results(simulated):
    assert losses(frozen("python")["within_results"], surface.result_types(simulated)) == []


def test_files_with_their_keys_and_columns(simulated):
    then = frozen("outputs")
    for document in then["json"].values():
        if "settings" in document["keys"]:
            document["keys"] += [f"settings.{name}" for name in setting_names(["Settings"])]
    assert losses(then, surface.outputs(simulated)) == []


@pytest.mark.parametrize("name", LAUNCH)
def test_launch_arguments(name):
    then = dict.fromkeys(setting_names(LAUNCH[name]["settings"]), "") | LAUNCH[name]["arguments"]
    assert losses(then, surface.launch_arguments(name)) == []


def test_nodes(tmp_path):
    with ros_system(tmp_path) as ros:
        parameters = surface.start_nodes(ros)
        for name, then in frozen("nodes").items():
            assert set(setting_names(then.pop("settings"))) - set(parameters[name]) == set()
            assert surface.graph_losses(ros, name, then) == []
