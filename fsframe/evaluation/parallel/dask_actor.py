"""What runs on a Dask worker: an actor that holds the data and scores what it is sent."""

from importlib.metadata import version
from typing import Any

import cloudpickle

from fsframe.errors import InputError
from fsframe.evaluation.parallel.threads import Workers
from fsframe.evaluation.scorer import Scorer
from fsframe.evaluation.setup import Setup
from fsframe.faults import Blame


class DaskActor:
    def load(self, parcel: bytes, wanted_version: str, n_threads: int) -> None:
        if (own := version("fsframe")) != wanted_version:
            raise InputError(f"a Dask worker has fsframe {own}. Install {wanted_version} there too.")
        with Blame("dask", "to load the job, whose libraries it needs too", noun="worker"):
            self._setup: Setup = cloudpickle.loads(parcel)
        self._workers, self._latest = Workers(n_threads), dict[int, Scorer]()

    def work(self, search: int, method: str, pickled: bytes) -> bytes:
        """Call a Scorer's method. Dask's own serialisers would take longer than a small task does."""
        with Workers(1):  # For its limit on other libraries' threads.
            if search not in self._latest:
                self._latest = {search: Scorer(*self._setup.arguments(search), self._workers)}
            items: list[Any] = cloudpickle.loads(pickled)
            answer = getattr(self._latest[search], method)(*items)
            return cloudpickle.dumps(list(answer) if items else answer)
