import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from fsframe.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

TABLES = Path(os.environ["FSFRAME_DATA"]).resolve() / "tables" if "FSFRAME_DATA" in os.environ else None


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def public_table():
    if TABLES is None:
        pytest.skip("FSFRAME_DATA does not name the folder of public data sets")
    return lambda name: TABLES / f"{name}.csv.gz"


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return Outcome(code, *capsys.readouterr())

    return run


@pytest.fixture
def csv(tmp_path):
    def write(frame, name="data.csv"):
        frame.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write
