"""Pictures of results. Each function draws on matplotlib axes and returns them.

matplotlib (the `plot` extra) is imported by the first call.
"""

from ._clusters import clusters
from ._profile import profile
from ._quality import k_curve, silhouettes
from ._ranges import ranges
from ._series import series

__all__ = ["clusters", "k_curve", "profile", "ranges", "series", "silhouettes"]
