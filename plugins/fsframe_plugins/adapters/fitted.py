"""A fitted scikit-learn model: its predictions, and its storage with skops."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from fsframe import Array, InputError, Matrix, Schema, Workers, flag
from fsframe_plugins._shared.margins import as_probabilities
from fsframe_plugins.adapters.boosters import library_of
from fsframe_plugins.adapters.boosters.codes import CategoryCodes
from fsframe_plugins.adapters.inputs import NumericInputs, PipelineInputs
from fsframe_plugins.adapters.nesting import transformed
from fsframe_plugins.adapters.template import running

DECISION_SHARE = 0.501  # Over half, so the model's own decision is the likeliest class.


@dataclass(frozen=True)
class FittedEstimator:
    config: Mapping[str, object]
    inputs: PipelineInputs | NumericInputs
    estimator: Any
    labels: dict[Any, int]  # For each class as the estimator knows it.
    n_classes: int
    decides: bool
    importances: Array | None
    steps: list[Any] = field(default_factory=list)  # Of a booster's pipeline, between `inputs` and `codes`.
    codes: CategoryCodes | None = None

    def predict(self, values: Matrix, workers: Workers) -> Array:
        if not self.n_classes:
            return self._ask("predict", values)
        if hasattr(self.estimator, "predict_proba"):
            shares = self._ask("predict_proba", values)
        elif hasattr(self.estimator, "decision_function"):
            shares = as_probabilities(self._ask("decision_function", values).reshape(values.shape[0], -1))
        else:
            return self.decisions(values)
        outputs = np.zeros((len(shares), self.n_classes))
        names = getattr(self.estimator, "classes_", sorted(self.labels))
        outputs[:, [self.labels[name] for name in names]] = shares
        return outputs + DECISION_SHARE * (self.decisions(values) - outputs) if self.decides else outputs

    def decisions(self, values: Matrix) -> Array:
        names, rows = np.unique(self._ask("predict", values).ravel(), return_inverse=True)
        return np.eye(self.n_classes)[[self.labels[name] for name in names]][rows]

    def to_arrays(self) -> dict[str, Array]:
        from skops.io import dumps  # Slow to import.

        plain = (
            asdict(self.inputs.schema) if isinstance(self.inputs, PipelineInputs) else self.inputs._asdict()
        )
        parts = vars(self) | {"inputs": plain, "codes": self.codes and self.codes._asdict()}
        return {"skops": np.frombuffer(dumps(parts), np.uint8)}

    def _ask(self, method: str, values: Matrix) -> Array:
        options = library.predict_options() if (library := library_of(self.estimator)) else {}
        with running(self.config):
            rows = transformed(self.steps, self.inputs(values))
            rows = rows if self.codes is None else self.codes(rows)
            return np.asarray(getattr(self.estimator, method)(rows, **options))


@dataclass
class Restorer:
    """Loads a stored model with skops, which builds only the types that are trusted."""

    trusted: Collection[str]
    takes_sparse: bool

    def restore(self, arrays: Mapping[str, Array], n_features: int, n_classes: int) -> FittedEstimator:
        from skops.io import get_untrusted_types, loads

        stored = arrays["skops"].tobytes()
        if doubted := [name for name in get_untrusted_types(data=stored) if name not in self.trusted]:
            raise InputError(
                "this model holds types that could do harm if someone else wrote the file. "
                f"If you trust where it came from, add {flag('trust')} {','.join(doubted)}"
            )
        try:
            parts = loads(stored, trusted=list(self.trusted))
        except ImportError as error:
            raise InputError(f"this model needs the module {error.name}, which is not installed.") from error
        inputs = parts.pop("inputs")
        if parts.get("codes"):
            parts["codes"] = CategoryCodes(**parts["codes"])
        if "names" in inputs:
            return FittedEstimator(inputs=PipelineInputs(Schema(**inputs)), **parts)
        return FittedEstimator(inputs=NumericInputs(**inputs), **parts)
