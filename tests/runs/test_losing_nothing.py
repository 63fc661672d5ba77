import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from fsframe import InputError
from fsframe.runs.files import replacing
from fsframe.runs.folder import Run
from support import outcome_of, planted

QUICK = "--budget=3", "--validate=none", "--set=rf_us.trees=3"
RECORD = {"command": "search", "options": {}, "params": {}}


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_a_moved_project_finds_its_data_and_keeps_it(cli, monkeypatch, relocate):
    Path("old/data").mkdir(parents=True)
    for name, seed in (("train", 0), ("test", 1), ("new", 2)):
        planted(80, 3, seed=seed).to_csv(f"old/data/{name}.csv", index=False)
    files = "old/data/train.csv", "--test=old/data/test.csv", "--out=old/runs/a"
    first = cli("search", *files, "--budget=3", "--set=rf_us.trees=3", "--json").json
    relocate("old", "moved")
    monkeypatch.chdir("moved")
    for name in ("train", "test"):
        assert "would overwrite" in cli("predict", "runs/a", "data/new.csv", f"--out=data/{name}.csv").err
    assert cli("predict", "runs/a", "data/new.csv", "--out=data/scored.csv").code == 0
    assert outcome_of(cli("search", "--config=runs/a/config.toml", "--json").json) == outcome_of(first)
    assert outcome_of(cli("resume", "runs/a", "--json").json) == outcome_of(first)


def test_two_writers_of_one_file_do_not_mix(tmp_path):
    with replacing(tmp_path / "out") as slow:
        slow.write(b"slow, ")
        with replacing(tmp_path / "out") as quick:
            quick.write(b"quick")
        assert (tmp_path / "out").read_bytes() == b"quick"
        slow.write(b"and whole")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"slow, and whole"]


def test_a_second_run_cannot_take_a_folder_that_is_starting(tmp_path):
    with Run.create(tmp_path, "", RECORD), pytest.raises(InputError, match="in use"):
        Run.create(tmp_path, "", RECORD | {"options": {"seed": 1}})
    assert "seed" not in (tmp_path / "settings.json").read_text()


@pytest.mark.parametrize("lost", [[], ["config.toml"], ["config.toml", "settings.json"]])
def test_a_start_that_was_killed_does_not_block_the_next(cli, csv, lost):
    Run.create(Path("run"), "", RECORD).journal.close()
    for name in lost:
        Path("run", name).rename(f"run/.{name}.0123abcd.part")
    if len(lost) == 2:
        Path("run/evaluations.sqlite").write_bytes(b"")
    assert cli("search", csv(planted(80, 3)), *QUICK, "--out=run").code == 0
    assert not list(Path("run").glob(".*"))


@pytest.mark.parametrize("own", ["notes.txt", "config.toml"])
def test_but_a_users_file_in_it_does(cli, csv, own):
    Run.create(Path("run"), "", RECORD).journal.close()
    Path("run", own).write_text("# mine")
    assert "already exists" in cli("search", csv(planted(80, 3)), *QUICK, "--out=run").err
    assert Path("run", own).read_text() == "# mine"


def test_standard_output_is_utf8_and_a_full_disk_gives_one_line(cli, csv):
    cli("search", csv(planted(80, 3).replace({"spam": "猫"})), *QUICK, "--out=run")
    command = [sys.executable, "-m", "fsframe", "transform", "run", "data.csv", "--keep=label"]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True, check=True
    )
    assert "猫" in done.stdout.decode()
    if not Path("/dev/full").exists():
        pytest.skip("there is no device that is always full")
    for words in (command, [*command[:3], "plugins"], [*command[:3], "--version"]):
        with Path("/dev/full").open("w") as full:
            done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
        assert done.returncode == 2
        assert done.stderr == "error: standard output cannot be written: No space left on device.\n"
