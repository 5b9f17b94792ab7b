"""Each feature through each interface, at three sizes, beside the fastest alternative.

A cell is our time, and how many times as long the alternative takes. The command's alternative
also starts Python, imports its libraries and reads the file with pandas. Dask's gathers the data
first. C is called through ctypes, which adds about 30 µs.
"""

import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import dask.array as da
import kmedoids
import numpy as np
from exact import highs
from harness import blobs, duration, header, row, timed
from onebatch import OneBatchPAM
from peers import best_matrix, best_swap
from sklearn.metrics import pairwise_distances_argmin

import cymedoids as cm

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "support"))
import c_caller

INTERFACES = ("function", "estimator", "command", "C", "Dask")
N_FEATURES, K = 7, 15
PEER_SCRIPT = "import sys, kmedoids, pandas, scipy.spatial; pandas.read_csv(sys.argv[1])"


def seconds(work):
    """At least two runs, as the first may pay for fresh memory, unless they are very slow."""
    first = timed(work, repeats=1)[0]
    return first if first > 3 else min(first, timed(work, repeats=15, budget=0.4)[0])


def python(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


class Job:
    def __init__(self, n, folder):
        self.X = blobs(n, N_FEATURES, 20, seed=11)
        self.lazy = da.from_array(self.X, chunks=(-(-n // 8), -1))
        self.file = Path(folder) / f"{n}.csv"
        names = ",".join(f"f{j}" for j in range(N_FEATURES))
        np.savetxt(self.file, self.X, "%.5f", ",", header=names, comments="")
        self.fitted = cm.KMedoids(K).fit(self.X)
        self.reading = seconds(partial(python, "-c", PEER_SCRIPT, self.file))
        self.matrix = cache(lambda: best_matrix(self.X))

    def command(self, *options):
        return partial(python, "-m", "cymedoids", "cluster", self.file, "--no-scale", *options)

    def on_matrix(self, peer):
        """The seconds to build the matrix and run the peer in the better of its two layouts."""
        building, D = self.matrix()
        return building + min(seconds(partial(peer, layout)) for layout in (D, D.T))

    def clustering(self, method):
        X = self.X
        return {
            "function": partial(cm.kmedoids, X, K, method=method),
            "estimator": partial(cm.KMedoids(K, method=method).fit, X),
            "command": self.command("-k", K, "--method", method),
            "C": partial(c_caller.cluster, c_caller.data(X), K, c_caller.options(method)),
        }

    def auto(self):
        ours = self.clustering("auto")
        ours["Dask"] = lambda: cm.kmedoids(self.lazy, K).labels.compute()
        if len(self.X) > 20_000:
            return ours, seconds(partial(OneBatchPAM(K, random_state=0).fit, self.X))
        return ours, self.matrix()[0] + best_swap(self.matrix()[1], K).seconds

    def pam(self):
        return self.clustering("pam"), self.on_matrix(
            lambda D: kmedoids.fastpam1(D, K, init="build")
        )

    def alternate(self):
        return self.clustering("alternate"), self.on_matrix(
            lambda D: kmedoids.alternating(D, K, random_state=0)
        )

    def exact(self):
        """HiGHS takes n² variables, which it cannot handle at the larger sizes."""
        other = highs(self.matrix()[1], K, 120)[0] if len(self.X) <= 300 else None
        return self.clustering("exact"), other

    def sfc(self):
        ours = {"function": partial(cm.sfc, self.X), "estimator": partial(cm.SFC().fit, self.X)}
        return ours, None

    def choose_k(self):
        def loop(D):
            for k in range(2, 21):
                labels = kmedoids.fasterpam(D, k, random_state=0).labels
                kmedoids.silhouette(D.T, labels)

        building, D = self.matrix()
        ours = {"function": partial(cm.choose_k, self.X), "command": self.command()}
        return ours, building + seconds(partial(loop, D.T))

    def silhouette(self):
        X, labels = self.X, self.fitted.labels_
        in_c = partial(c_caller.run, "silhouette", c_caller.data(X), K, labels, np.empty(len(X)))
        ours = {"function": partial(cm.silhouette, X, labels), "C": in_c}
        return ours, self.on_matrix(lambda D: kmedoids.silhouette(D, labels))

    def pairwise(self):
        def in_c():
            out = np.empty((len(self.X),) * 2)
            c_caller.run("pairwise", c_caller.data(self.X), out, 1, out.strides[0])

        return {"function": partial(cm.pairwise, self.X), "C": in_c}, self.matrix()[0]

    def predict(self):
        X, centres = self.X, self.fitted.cluster_centers_
        described, labels = c_caller.data(X, candidates=centres), np.empty(len(X), np.intp)
        ours = {
            "function": partial(self.fitted.result_.predict, X),
            "estimator": partial(self.fitted.predict, X),
            "C": partial(c_caller.run, "assign", described, K, np.arange(K), labels, None, None),
            "Dask": lambda: self.fitted.predict(self.lazy).compute(),
        }
        return ours, seconds(partial(pairwise_distances_argmin, X, centres))


def report(job, feature):
    ours, other = getattr(job, feature)()
    cells = []
    for interface in INTERFACES:
        if interface not in ours:
            cells.append("")
            continue
        mine = seconds(ours[interface])
        cells.append(duration(mine))
        if other is not None:
            extra = job.reading if interface == "command" else 0
            extra += seconds(job.lazy.compute) if interface == "Dask" else 0
            cells[-1] += f", {(other + extra) / mine:.1f}×"
    row(feature, f"{len(job.X):,}", "none" if other is None else duration(other), *cells)


if __name__ == "__main__":
    quadratic = ("pam", "alternate", "exact", "sfc", "choose_k", "silhouette", "pairwise")
    sizes = {"auto": (300, 3000, 12_000, 500_000), "predict": (300, 12_000, 500_000)}
    sizes |= dict.fromkeys(quadratic, (300, 3000, 12_000))
    header("feature", "rows", "alternative", *INTERFACES)
    with tempfile.TemporaryDirectory() as scratch:
        job_of = cache(partial(Job, folder=scratch))
        for feature in sys.argv[1:] or sizes:
            for n in sizes[feature]:
                report(job_of(n), feature)
