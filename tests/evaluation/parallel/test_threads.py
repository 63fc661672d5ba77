import threading

import pytest
from threadpoolctl import threadpool_info

from fsframe import Workers


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_nested_maps_finish_in_order(jobs):
    with Workers(jobs) as workers:
        table = workers.map(lambda a: list(workers.map(lambda b: a * b, range(50))), range(50))
        assert list(table) == [[a * b for b in range(50)] for a in range(50)]


def test_an_idle_thread_takes_on_another_tasks_items():
    both_inside = threading.Barrier(2, timeout=30)
    with Workers(2) as workers:
        tasks = workers.map(lambda n: sorted(workers.map(lambda _: both_inside.wait(), range(n))), [2, 0])
        assert list(tasks) == [[0, 1], []]


def test_a_map_runs_only_a_little_ahead_of_its_reader():
    started = []
    with Workers(2) as workers:
        next(workers.map(started.append, range(10_000)))
    assert len(started) < 100


def test_blas_is_held_to_one_thread_and_then_released():
    def threads(_):
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    before = threads(None)
    with Workers(2) as workers:
        assert list(workers.map(threads, range(2))) == [[1] * len(before)] * 2
    assert threads(None) == before
    first, second = Workers(1).__enter__(), Workers(1).__enter__()
    first.__exit__()
    second.__exit__()
    assert threads(None) == before
