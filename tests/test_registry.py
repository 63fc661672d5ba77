from importlib.metadata import EntryPoint, entry_points

import pytest

from fsframe import InputError, hookimpl, registry


class Rival:
    @staticmethod
    @hookimpl
    def fsframe_algorithms():
        return {"clonal": object, "rival": Rival}


@pytest.fixture
def install(monkeypatch):
    def add(target):
        entries = [EntryPoint("extra", target, "fsframe"), *entry_points(group="fsframe")]
        monkeypatch.setattr(registry, "entry_points", lambda group: entries)

    return add


def test_anyones_plugin_is_found_like_a_built_in(install):
    install(f"{__name__}:Rival")
    assert registry.find("algorithm", "rival") is Rival
    with pytest.raises(InputError, match="defined by both"):
        registry.find("algorithm", "clonal")


def test_a_broken_plugin_blocks_no_other(install):
    install("no_such_module")
    assert registry.find("algorithm", "clonal").__name__ == "Clonal"
    with pytest.raises(InputError, match='"no_such_module" failed to load'):
        registry.find("algorithm", "mine")
