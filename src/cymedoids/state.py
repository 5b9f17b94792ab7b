"""The state through which the package's objects are pickled and saved.

A state is a dict: the object's "kind", the "version" of the format, and its "fields". It names no
module or class, so those can move without harm to what users have stored.
"""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from typing import Any, ClassVar, SupportsIndex

__all__ = ["VERSION", "from_state", "to_state"]

VERSION = 1

# A kind never changes. When its class moves, only its path does.
KINDS = {
    "clustering": "_result.Clustering",
    "cover": "_cover.Cover",
    "sfc_clustering": "_sfc.SFCClustering",
    "certificate": "_certify.Certificate",
    "k_choice": "_choose_k.KChoice",
    "kmedoids_estimator": "_estimators.KMedoids",
    "kcenter_estimator": "_estimators.KCenter",
    "sfc_estimator": "_estimators.SFC",
    "pattern": "patterns.Pattern",
    "patterns": "patterns.Patterns",
    "transactions": "patterns.Transactions",
    "summary": "patterns.Summary",
    "summary_search": "patterns.SummarySearch",
    "vector_metric": "_metrics.vectors.VectorMetric",
    "bit_metric": "_metrics.bits.BitMetric",
    "present_metric": "_metrics.present.PresentMetric",
    "whitened_metric": "_metrics.whitened.WhitenedMetric",
    "string_metric": "_metrics.strings.StringMetric",
    "matching_metric": "_metrics.states.MatchingMetric",
    "alphabet": "_metrics.states.Alphabet",
    "haversine_metric": "_metrics.haversine.HaversineMetric",
    "warping_metric": "_metrics.warping.WarpingMetric",
    "pattern_metric": "_metrics.patterns.PatternMetric",
    "matrix_metric": "_metrics.matrices.MatrixMetric",
    "python_metric": "_metrics.callables.PythonMetric",
    "compiled_metric": "_metrics.callables.CompiledMetric",
    "gower_metric": "_metrics.gower.GowerMetric",
    "scaling": "_metrics.scaling.Scaling",
    "numeric_column": "_metrics.gower_types.Numeric",
    "log_column": "_metrics.gower_types.Logarithmic",
    "ordinal_column": "_metrics.gower_types.Ordinal",
    "rank_column": "_metrics.gower_types.Rank",
    "nominal_column": "_metrics.gower_types.Nominal",
    "asymmetric_column": "_metrics.gower_types.Asymmetric",
}
_KIND_BY_CLASS_NAME = {path.rpartition(".")[2]: kind for kind, path in KINDS.items()}


class Stored:
    """An object whose fields are its attributes, which must be plain data or `Stored` themselves.

    An attribute that older files lack needs a default on the class.
    """

    _stored_names: ClassVar[Mapping[str, str]] = {}  # attributes whose fields have other names

    def __getstate__(self) -> dict[str, Any]:
        return {self._stored_names.get(name, name): value for name, value in vars(self).items()}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        attribute_of = {field: name for name, field in self._stored_names.items()}
        for field, value in fields.items():
            # Pickles of 0.1.0 come here directly, and some of their fields start with "_".
            vars(self)[attribute_of.get(field.lstrip("_"), field)] = value

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        if _kind_of(type(self)) is None:  # a user's subclass, which pickle finds by its own name
            return super().__reduce_ex__(protocol)
        return from_state, (to_state(self),)


def to_state(stored: Stored) -> dict[str, Any]:
    """Return the state of a result, an estimator, patterns and so on. Its arrays are not copied."""
    kind = _kind_of(type(stored))
    if kind is None:
        raise TypeError(f"a {type(stored).__name__} has no state in this format")
    return {"kind": kind, "version": VERSION, "fields": stored.__getstate__()}


def from_state(state: Mapping[str, Any]) -> Any:
    """Return the object that a state describes. Pickles call this function by its name."""
    kind, version = state["kind"], state["version"]
    if version > VERSION or kind not in KINDS:
        raise NewerFormatError(
            f"it holds a {kind!r:.60} in format {version}, which needs a newer cymedoids; run pip "
            "install --upgrade cymedoids"
        )
    cls = _class_of(kind)
    stored = cls.__new__(cls)
    stored.__setstate__(dict(state["fields"]))
    return stored


class NewerFormatError(ValueError):
    pass


def _class_of(kind: str) -> type[Stored]:
    module, _, name = KINDS[kind].rpartition(".")
    cls: type[Stored] = getattr(import_module(f"cymedoids.{module}"), name)
    return cls


def _kind_of(cls: type) -> str | None:
    is_ours = cls.__module__.startswith("cymedoids.")
    return _KIND_BY_CLASS_NAME.get(cls.__name__) if is_ours else None
