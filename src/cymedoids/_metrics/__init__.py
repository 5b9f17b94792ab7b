"""From a user's data and `metric` to a distance source."""

from cymedoids._metrics.loading import (
    Dataset,
    MetricLike,
    MetricParams,
    is_function,
    load,
    load_with,
    make_metric,
    standardized,
)

__all__ = [
    "Dataset",
    "MetricLike",
    "MetricParams",
    "is_function",
    "load",
    "load_with",
    "make_metric",
    "standardized",
]
