"""Runs that are stopped, killed, starved of disk or extended."""

import json
import random
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import fsframe
from support import (
    ALGORITHMS,
    logged_calls,
    outcome_of,
    planted,
    start_fsframe,
    wait_for,
    write_logged_evaluator,
)

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")


@posix_only
@pytest.mark.parametrize(("n_rows", "algo", "budget"), [(1200, "clonal", 400), (200, "sa", 80)])
def test_kills_at_random_moments_change_nothing_and_repeat_at_most_a_batch(cli, csv, n_rows, algo, budget):
    plugin, rng, n_kills = write_logged_evaluator(0.002), random.Random(0), 4
    search = "search", csv(planted(n_rows, 20)), *plugin, f"--algo={algo}", f"--budget={budget}", "--json"
    expected, needed = cli(*search, "--out=whole").json, len(logged_calls())
    resume = "resume", "run", plugin[0], "--json"
    for attempt, calls in enumerate([0, *sorted(rng.sample(range(needed), n_kills - 2)), needed]):
        with start_fsframe(*(resume if attempt else (*search, "--out=run"))) as process:
            wait_for(
                lambda calls=calls: (
                    Path("run/settings.json").exists() and len(logged_calls()) >= needed + calls
                )
            )
            time.sleep(rng.random() / 20)
            process.kill()
    assert outcome_of(cli(*resume).json) == outcome_of(expected)
    assert len(logged_calls()) - 2 * needed <= 30 * n_kills
    for name in ("history.csv", "model.npz"):
        assert Path("run", name).read_bytes() == Path("whole", name).read_bytes()


@posix_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reports_the_best_so_far_and_a_second_process_is_kept_out(cli, csv, number):
    plugin = write_logged_evaluator(0.02)
    options = "--budget=100000", "--validate=none", "--out=run", "--json"
    with start_fsframe("search", csv(planted(300, 30)), *plugin, *options) as process:
        wait_for(lambda: len(logged_calls()) > 60)
        assert "in use by another process" in cli("resume", "run", plugin[0]).err
        process.send_signal(number)
        out, err = process.communicate(timeout=60)
    result = json.loads(out)
    assert (process.returncode, result["stopped"], result["validation"]) == (
        128 + number,
        "interrupted",
        None,
    )
    assert {"x0", "x1"} <= set(result["selected"])
    assert "Traceback" not in err
    assert (
        cli("resume", "run", plugin[0], "--time=1ms", "--json").json["evaluations"] >= result["evaluations"]
    )


@posix_only
def test_a_signal_does_not_wait_for_an_evaluation(cli, csv):
    with start_fsframe("search", csv(planted()), *write_logged_evaluator(3600), "--out=run") as process:
        wait_for(logged_calls)
        process.terminate()
        assert "To go on: fsframe resume" in process.communicate(timeout=60)[0]


@posix_only
def test_a_full_disk_is_named_and_the_run_goes_on_later(cli, csv):
    def limit():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    search = "search", csv(planted()), "--budget=150", "--validate=holdout", "--json"
    expected = cli(*search).json
    with start_fsframe(*search, "--out=run", preexec_fn=limit) as process:
        message = process.communicate()[1]
    assert (process.returncode, "cannot be written" in message, "fsframe resume run" in message) == (
        2,
        True,
        True,
    )
    assert outcome_of(cli("resume", "run", "--json").json) == outcome_of(expected)


@pytest.mark.parametrize("algo", [name for name in ALGORITHMS if name != "rfe"])
def test_an_extension_keeps_the_past_and_pays_only_for_what_is_new(cli, csv, algo):
    plugin = write_logged_evaluator()
    options = f"--algo={algo}", "--validate=none", "--guide=none", "--json"
    in_full = "--set=search.abandon=false"  # The log counts a subset by its first fold.
    cli("search", csv(planted(100, 30)), *plugin, *options, in_full, "--budget=70", "--out=run")
    past, before = Path("run/history.csv").read_text().splitlines()[:-1], len(logged_calls())
    extended = cli("resume", "run", plugin[0], "--budget=110", "--json").json
    assert (extended["evaluations"], len(logged_calls()) - before) == (110, 40)
    assert Path("run/history.csv").read_text().splitlines()[: len(past)] == past
    assert outcome_of(cli("search", "--config=run/config.toml", plugin[0], "--json").json) == outcome_of(
        extended
    )
    assert "can only grow" in cli("resume", "run", plugin[0], "--budget=90").err


def test_a_replay_ends_where_the_clock_ended_the_run(cli, csv):
    plugin = write_logged_evaluator(0.005)
    first = cli(
        "search", csv(planted(200, 30)), *plugin, "--time=1.5s", "--budget=9999", "--out=run", "--json"
    ).json
    time.sleep(0.1)
    calls = len(logged_calls())
    assert outcome_of(cli("resume", "run", plugin[0], "--json").json) == outcome_of(first)
    assert (first["stopped"], len(logged_calls())) == ("time", calls)


def test_a_crash_keeps_the_work_and_a_mended_plugin_goes_on(cli, csv):
    Path("p.py").write_text("def fsframe_observe(search): assert search.evaluations < 60")
    search = "search", csv(planted()), "--plugin=p.py", "--budget=90", "--validate=none", "--json"
    assert "fsframe resume run" in cli(*search, "--out=run").err
    Path("p.py").write_text("def fsframe_observe(search): pass")
    resumed = cli("resume", "run", "--plugin=p.py", "--json").json
    assert "p.py" in resumed["notes"].pop()
    assert outcome_of(resumed) == outcome_of(cli(*search).json)


class StopAt:
    def __init__(self, evaluations):
        self.evaluations = evaluations

    def fsframe_observe(self, search):
        if search.evaluations >= self.evaluations:
            raise KeyboardInterrupt


@pytest.mark.parametrize("evaluations", [3, 60])
def test_python_gets_the_best_so_far_and_resumes(tmp_path, evaluations):
    frame, options = planted(), {"budget": 100, "validate": "none", "progress": False}
    with pytest.raises(fsframe.Interrupted) as stop:
        fsframe.run_search(frame, plugins=[StopAt(evaluations)], out=tmp_path / "run", **options)
    assert "x0" in stop.value.result["selected"]
    with pytest.raises(fsframe.InputError, match="data in memory"):
        fsframe.resume_search(tmp_path / "run")
    resumed = fsframe.resume_search(tmp_path / "run", data=frame, plugins=[StopAt(np.inf)])
    whole = fsframe.run_search(frame, plugins=[StopAt(np.inf)], out=tmp_path / "whole", **options)
    assert outcome_of(resumed) == outcome_of(whole)
