"""A copy of the caching code, with a kernel whose helper lies in another file."""

import importlib
import sys
from pathlib import Path

import pytest

from fsframe_plugins import _shared

HELPER = "from cached._shared.jit import inlined\n@inlined\ndef step(): return {}\n"
KERNEL = """
from cached._shared.jit import kernel
from cached.helper import step
@kernel
def add(n): return n + step()
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    ((folder := tmp_path / "cached") / "_shared").mkdir(parents=True)
    for name in ("__init__.py", "jit.py", "kernel_cache.py"):
        source = Path(_shared.__file__).with_name(name).read_text()
        (folder / "_shared" / name).write_text(source.replace("fsframe_plugins._shared", "cached._shared"))
    (folder / "helper.py").write_text(HELPER.format(1))
    (folder / "kernels.py").write_text(KERNEL)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    return folder


def fresh_call():
    """As a new process would make it: the answer, and whether it came from the cache."""
    for name in [name for name in sys.modules if name.partition(".")[0] == "cached"]:
        del sys.modules[name]
    add = importlib.import_module("cached.kernels").add
    return add(10), bool(add.stats.cache_hits)


def test_a_change_to_a_helper_is_compiled_anew(package):
    assert [fresh_call(), fresh_call()] == [(11, False), (11, True)]
    (package / "helper.py").write_text(HELPER.format(2))
    assert [fresh_call(), fresh_call()] == [(12, False), (12, True)]
    assert len(list(package.glob("__pycache__/*.nbc"))) == 1


@pytest.mark.parametrize(
    "spoil", [lambda code: code[:200], lambda code: code[:-900] + bytes(99) + code[-801:]]
)
def test_a_damaged_cache_costs_one_recompile(package, spoil):
    fresh_call()
    (file,) = package.glob("__pycache__/*.nbc")
    file.write_bytes(spoil(file.read_bytes()))
    assert [fresh_call(), fresh_call()] == [(11, False), (11, True)]


def test_a_cache_that_cannot_be_written_is_done_without(package):
    fresh_call()
    (file,) = package.glob("__pycache__/*.nbc")
    file.unlink()
    file.mkdir()
    assert fresh_call() == (11, False)
