"""The classes that hold options must agree with the table that declares them."""

from dataclasses import fields

import pytest

from fsframe import FeatureSearch
from fsframe.config.options import KINDS, OPTIONS, default_of
from fsframe.config.plan import Settings
from fsframe.data.table import Roles
from fsframe.errors import CONSTRUCTOR_NAMES

# Settings holds these under another name, or as a parameter of the search.
CONVERTED = {"plugin", "time", "guide", "tolerance"}
# The commands read these themselves.
FOR_COMMANDS = {"data", "encoding", "config", "out", "features", "repeats", "trials", "ranges"}


def as_in_table(default):
    """The table has None where a class has an empty collection."""
    return None if default in ((), {}) else default


@pytest.mark.parametrize("cls", [Settings, Roles])
def test_fields_have_the_tables_defaults(cls):
    defaults = {each.name: getattr(cls(), each.name) for each in fields(cls) if each.name in KINDS}
    assert {name: as_in_table(value) for name, value in defaults.items()} == {
        name: default_of(name) for name in defaults
    }


def test_every_option_is_held_by_settings_or_roles_or_read_by_a_command():
    held = {each.name for cls in (Settings, Roles) for each in fields(cls)}
    assert {option.name for option in OPTIONS} - held == CONVERTED | FOR_COMMANDS


def test_every_field_of_settings_is_an_option_or_follows_from_one():
    assert {each.name for each in fields(Settings)} - KINDS.keys() == {"plugins", "seconds", "reads_text"}


def test_the_selector_has_the_tables_defaults_but_does_not_validate():
    options = {parameter: option for option, parameter in CONSTRUCTOR_NAMES.items()}
    defaults = {
        options.get(name, name): as_in_table(value)
        for name, value in FeatureSearch().get_params().items()
        if name not in ("resume", "verbose")
    }
    assert defaults == {name: default_of(name) for name in defaults} | {"validate": "none"}
