"""SFC: cluster, split and merge (Liu 2017). The sums of distances come from `_core/sfc`."""

from cymedoids._sfc.algorithm import SFCClustering, default_xi, sfc, sfc_grid

__all__ = ["SFCClustering", "default_xi", "sfc", "sfc_grid"]
