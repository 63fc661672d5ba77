"""A real scheduler and two worker processes, on loopback."""

import os
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from distributed import Client

import fsframe
from fsframe import FeatureSearch
from support import logged_calls, outcome_of, planted, timeless, wait_for, write_logged_evaluator

COUNT_PARCELS = """
from fsframe.evaluation.parallel.dask_cluster import DaskActor
def dask_setup(worker):
    worker.n_parcels, load = 0, DaskActor.load
    def counted(*arguments):
        worker.n_parcels += 1
        load(*arguments)
    DaskActor.load = counted
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """The workers run in another folder, where they cannot see a test's plugin files."""
    home = tmp_path_factory.mktemp("cluster")
    (home / "count.py").write_text(COUNT_PARCELS)
    shared = (
        "--host=127.0.0.1",
        "--no-dashboard",
        "--dashboard-address=127.0.0.1:0",
        f"--scheduler-file={home}/at",
    )
    worker = "worker", "--nthreads=1", "--no-nanny", "--preload=count.py"
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *role, *shared], cwd=home, stderr=subprocess.DEVNULL)
        for role in (("scheduler", "--port=0"), worker, worker)
    ]
    try:
        with Client(scheduler_file=f"{home}/at", set_as_default=False) as connected:
            connected.wait_for_workers(2, timeout=120)
            yield connected
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_result_and_gets_the_data_once(client, cli, csv):
    search = "search", csv(planted(200, 20)), *write_logged_evaluator(), "--budget=50", "--json"
    local = cli(*search).json
    Path("calls.log").write_text("")
    assert outcome_of(cli(*search, "--scheduler", client.scheduler.address).json) == outcome_of(local)
    assert set(map(int, logged_calls())) == set(client.run(os.getpid).values())
    assert local["validation"]["method"] == "nested"
    assert set(client.run(lambda dask_worker: dask_worker.n_parcels).values()) == {1}


@pytest.mark.parametrize("evaluator", ["svm", "sklearn.naive_bayes:GaussianNB"])
def test_a_client_works_in_python(client, evaluator):
    X, y = planted().drop(columns="label"), planted()["label"]
    local, remote = (
        FeatureSearch(evaluator=evaluator, budget=70, scheduler=each).fit(X, y) for each in (None, client)
    )
    assert remote.history_.equals(local.history_)
    wait_for(lambda: not any(client.run(lambda dask_worker: len(dask_worker.state.actors)).values()), 20)


def test_a_fault_on_a_worker_is_named(client, cli, csv):
    Path("bad.py").write_text(
        "class Bad:\n  def prepare(*_): return lambda *_: 1 / 0\n"
        "def fsframe_evaluators(): return {'bad': Bad}"
    )
    outcome = cli(
        "search",
        csv(planted()),
        "--plugin=bad.py",
        "--evaluator=bad",
        "--scheduler",
        client.scheduler.address,
    )
    assert (outcome.code, "ZeroDivisionError" in outcome.err) == (2, True)


def test_no_scheduler_is_an_error(cli, csv, monkeypatch):
    monkeypatch.setattr("fsframe.evaluation.parallel.dask_cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        outcome = cli("search", csv(planted()), f"--scheduler=tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert (outcome.code, "no Dask scheduler answers" in outcome.err) == (2, True)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")
def test_the_search_finishes_when_a_worker_is_killed(client, cli, csv):
    """It comes last, since it leaves one worker."""
    search = (
        "search",
        csv(planted(300, 20)),
        *write_logged_evaluator(0.005),
        "--budget=200",
        "--validate=none",
        "--json",
    )
    local = cli(*search).json
    Path("calls.log").write_text("")

    def kill_one():
        wait_for(lambda: len(logged_calls()) > 80)
        os.kill(int(logged_calls()[-1]), signal.SIGKILL)

    threading.Thread(target=kill_one).start()
    assert outcome_of(cli(*search, "--scheduler", client.scheduler.address).json) == outcome_of(local)
    assert len(client.nthreads()) == 1


@pytest.mark.parametrize(
    ("job", "options"), [(fsframe.compare, {"algo": "ga", "repeats": 2}), (fsframe.tune, {"trials": 2})]
)
def test_a_series_of_searches_gives_the_local_result(client, cli, job, options):
    local, remote = (job(planted(200), budget=20, scheduler=each, **options).attrs for each in (None, client))
    assert timeless(remote) == timeless(local)
