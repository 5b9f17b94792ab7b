"""Each feature through each interface, at several sizes, beside the fastest alternative.

    python benchmarks/interfaces.py [FEATURE ...] [--kind blobs | skewed] [--rows N ...]

A cell is our time, and how many times as long the alternative takes. The command's alternative
also starts Python, imports its libraries and reads the file with pandas. Dask's gathers the data
first. C is called through ctypes, which adds about 30 µs.
"""

import argparse
import ctypes
import subprocess
import sys
import tempfile
from functools import cache, cached_property, partial
from pathlib import Path

import dask.array as da
import kmedoids
import numpy as np
import pandas as pd
from exact import highs
from harness import blobs, duration, header, row, timed, times
from onebatch import OneBatchPAM
from peers import SEEDS, Score, best_matrix, best_swap, loss_of, over_seeds
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances_argmin

import cymedoids as cm

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "support"))
import c_caller

INTERFACES = ("function", "estimator", "command", "C", "Dask")
PEER_SCRIPT = "import sys, kmedoids, pandas, scipy.spatial; pandas.read_csv(sys.argv[1])"
N_RESAMPLES = 100  # the default of `stability`


def skewed(n):
    """Correlated log-normal amounts in 11 groups. No constant was chosen on them; keep it so."""
    rng = np.random.default_rng(2027)
    centres, mixing = rng.normal(size=(11, 13)), rng.normal(size=(13, 13)) / 6
    return np.exp((centres[rng.integers(11, size=n)] + rng.normal(size=(n, 13)) @ mixing) / 2)


# How to make n rows of each kind, and its k.
KINDS = {"blobs": (lambda n: blobs(n, 7, 20, seed=11), 15), "skewed": (skewed, 9)}


def best_run(work):
    """At least three runs unless they are very slow, as the first two may pay for fresh memory."""
    first, result = timed(work, repeats=1)
    if first > 3:
        return first, result
    del result  # so that the later runs can reuse its memory
    second = timed(work, repeats=1)[0]
    best, result = timed(work, repeats=15, budget=0.4)
    return min(first, second, best), result


def seconds(work):
    return best_run(work)[0]


def python(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def command(*arguments):
    return partial(python, "-m", "cymedoids", *arguments)


def c_options(outlier_distance=0, max_size=0, **first_fields):
    grown = c_caller.GrownOptions(c_caller.options(**first_fields))
    terms = c_caller.OptionsWithTerms(grown, outlier_distance=outlier_distance)
    options = c_caller.OptionsWithLimits(terms, max_size=max_size)
    options.first.first.first.size = ctypes.sizeof(options)
    return options


class Job:
    """Each feature's method returns our calls by interface, and the alternative's `Score`."""

    def __init__(self, n, kind, folder):
        make_rows, self.k = KINDS[kind]
        self.X = make_rows(n)
        self.lazy = da.from_array(self.X, chunks=(-(-n // 8), -1))
        self.file = Path(folder) / f"{n}.csv"
        names = ",".join(f"f{j}" for j in range(self.X.shape[1]))
        np.savetxt(self.file, self.X, "%.5f", ",", header=names, comments="")
        self.fitted = cm.KMedoids(self.k).fit(self.X)
        self.reading = seconds(partial(python, "-c", PEER_SCRIPT, self.file))

    @cached_property
    def matrix(self):
        return best_matrix(self.X)

    def command(self, *options):
        return command("cluster", self.file, "--no-scale", *options)

    def on_matrix(self, peer):
        """Builds the matrix, and runs the peer in the better of its two layouts."""
        building, D = self.matrix
        runs = [best_run(partial(peer, layout)) for layout in (D, D.T)]
        solving, found = min(runs, key=lambda run: run[0])
        loss = loss_of(D, found.medoids) if hasattr(found, "medoids") else None
        return Score(building + solving, loss)

    def by_swap(self, preparing, D):
        swap = best_swap(D, self.k)
        return Score(preparing + swap.seconds, swap.loss)

    def clustering(self, **options):
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        return {
            "function": partial(cm.kmedoids, self.X, self.k, **options),
            "estimator": partial(cm.KMedoids(self.k, **options).fit, self.X),
            "command": self.command("-k", self.k, *flags),
            "C": partial(c_caller.cluster, c_caller.data(self.X), self.k, c_options(**options)),
        }

    def default(self):
        ours = self.clustering()
        ours["Dask"] = lambda: cm.kmedoids(self.lazy, self.k).labels.compute()
        if len(self.X) <= 20_000:
            return ours, self.by_swap(*self.matrix)
        fitting, model = best_run(partial(OneBatchPAM(self.k, random_state=0).fit, self.X))
        return ours, Score(fitting, cdist(self.X, self.X[model.medoid_indices_]).min(axis=1).sum())

    def one_start(self):
        return self.clustering(n_init=1), self.by_swap(*self.matrix)

    def pam(self):
        peer = self.on_matrix(lambda D: kmedoids.fastpam1(D, self.k, init="build"))
        return self.clustering(method="pam"), peer

    def alternate(self):
        building, D = self.matrix
        peer = min(
            over_seeds(
                lambda seed, M=M: kmedoids.alternating(M, self.k, random_state=seed).medoids, D
            )
            for M in (D, D.T)
        )
        return self.clustering(method="alternate"), Score(building + peer.seconds, peer.loss)

    def exact(self):
        solving, answer = highs(self.matrix[1], self.k, 60)
        return self.clustering(method="exact"), Score(solving, answer.fun)

    def outliers(self):
        """The alternative caps the matrix."""
        building, D = self.matrix
        cap = float(np.quantile(self.fitted.result_.distances, 0.95))
        capping, capped = best_run(partial(np.minimum, D, cap))
        return self.clustering(outlier_distance=cap), self.by_swap(building + capping, capped)

    def equal_sizes(self):
        """The alternative's loss is that of each of its clusters' best row."""
        from k_means_constrained import KMeansConstrained

        X, most = self.X, -(-len(self.X) // self.k)
        model = KMeansConstrained(self.k, size_max=most, n_init=1, random_state=0)
        fitting = seconds(partial(model.fit, X))
        loss = sum(cm.kmedoids(X[model.labels_ == c], 1, method="pam").loss for c in range(self.k))
        return self.clustering(max_size=most), Score(fitting, loss)

    def mixed_table(self):
        """Gower's distance, with the last two columns cut into categories."""
        import gower

        frame = pd.DataFrame(self.X).add_prefix("f")
        categories = frame.columns[-2:]
        for name in categories:
            frame[name] = pd.qcut(frame[name], 4, labels=list("abcd")).astype(object)
        frame.to_csv(file := self.file.with_suffix(".mixed.csv"), index=False)
        ours = {
            "function": partial(cm.kmedoids, frame, self.k, metric="gower"),
            "estimator": partial(cm.KMedoids(self.k, metric="gower").fit, frame),
            "command": command("cluster", file, "-k", self.k),
        }
        is_category = frame.columns.isin(categories)
        matrix = best_run(partial(gower.gower_matrix, frame, cat_features=is_category))
        return ours, self.by_swap(*matrix)

    def cover(self):
        """The alternative is farthest-first traversal in SciPy, and the loss is the radius."""
        X, k = self.X, self.k

        def farthest_first():
            nearest = np.full(len(X), np.inf)
            for _ in range(k):
                np.minimum(nearest, cdist(X[[nearest.argmax()]], X)[0], out=nearest)
            return nearest.max()

        medoids, labels = np.empty((2, len(X)), np.intp)
        outputs = medoids, labels, c_caller.new(c_caller.Result)
        ours = {
            "function": partial(cm.cover, X, k),
            "estimator": partial(cm.KCenter(k).fit, X),
            "command": self.command("-k", k, "--cover"),
            "C": partial(c_caller.run, "cover", c_caller.data(X), k, np.zeros(1), None, *outputs),
        }
        return ours, Score(*best_run(farthest_first))

    def choose_k(self):
        def loop(D):
            for k in range(2, 21):
                labels = kmedoids.fasterpam(D, k, random_state=0).labels
                kmedoids.silhouette(D.T, labels)

        building, D = self.matrix
        ours = {
            "function": partial(cm.choose_k, self.X),
            "estimator": partial(cm.KMedoids("auto").fit, self.X),
            "command": self.command(),
        }
        return ours, Score(building + seconds(partial(loop, D.T)), None)

    def stability(self):
        """The alternative only refits on the distinct rows of each resample, and scores nothing."""
        building, D = self.matrix

        def refit():
            rng = np.random.default_rng(0)
            for seed in range(N_RESAMPLES):
                rows = np.unique(rng.integers(len(D), size=len(D)))
                kmedoids.fasterpam(D[rows].take(rows, axis=1).T, self.k, random_state=seed, n_cpu=1)

        ours = {"function": partial(cm.stability, self.X, self.fitted.result_)}
        return ours, Score(building + seconds(refit), None)

    def silhouette(self):
        X, labels = self.X, self.fitted.labels_
        arguments = c_caller.data(X), self.k, labels, np.empty(len(X))
        ours = {
            "function": partial(cm.silhouette, X, labels),
            "C": partial(c_caller.run, "silhouette", *arguments),
        }
        return ours, self.on_matrix(lambda D: kmedoids.silhouette(D, labels))

    def pairwise(self):
        def in_c():
            out = np.empty((len(self.X),) * 2)
            c_caller.run("pairwise", c_caller.data(self.X), out, 1, out.strides[0])

        return {"function": partial(cm.pairwise, self.X), "C": in_c}, Score(self.matrix[0], None)

    def predict(self):
        X, k, centres = self.X, self.k, self.fitted.cluster_centers_
        described, labels = c_caller.data(X, candidates=centres), np.empty(len(X), np.intp)
        self.fitted.result_.save(model := self.file.with_suffix(".model"))
        ours = {
            "function": partial(self.fitted.result_.predict, X),
            "estimator": partial(self.fitted.predict, X),
            "command": command("predict", model, self.file),
            "C": partial(c_caller.run, "assign", described, k, np.arange(k), labels, None, None),
            "Dask": lambda: self.fitted.predict(self.lazy).compute(),
        }
        return ours, Score(seconds(partial(pairwise_distances_argmin, X, centres)), None)


def mean_loss(function):
    """Over the seeds that the peer's is, as one seed says little."""
    results = (function(random_state=seed) for seed in SEEDS)
    return np.mean([getattr(result, "radius", result.loss) for result in results])


def report(job, feature):
    ours, other = getattr(job, feature)()
    cells = dict.fromkeys(INTERFACES, "")
    for interface, work in ours.items():
        mine = seconds(work)
        extra = job.reading if interface == "command" else 0
        extra += seconds(job.lazy.compute) if interface == "Dask" else 0
        ratio = (other.seconds + extra) / mine
        cells[interface] = f"{duration(mine)}, {times(ratio)}"
    loss = f"{mean_loss(ours['function']) / other.loss - 1:+.1%}" if other.loss else ""
    row(feature, f"{len(job.X):,}", duration(other.seconds), *cells.values(), loss)


# Each feature's numbers of rows. They stop where the alternative takes minutes.
USUAL = (300, 3000, 12_000)
ROWS = {
    "default": (*USUAL, 500_000),
    "one_start": (300,),
    "pam": USUAL,
    "alternate": USUAL,
    "exact": (300,),
    "outliers": USUAL,
    "equal_sizes": USUAL,
    "mixed_table": (300, 3000),
    "cover": USUAL,
    "choose_k": USUAL,
    "stability": (300, 3000),
    "silhouette": USUAL,
    "pairwise": USUAL,
    "predict": (300, 12_000, 500_000),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("features", nargs="*", default=list(ROWS), help=", ".join(ROWS))
    parser.add_argument("--kind", choices=KINDS, default="skewed")
    parser.add_argument("--rows", type=int, nargs="+", help="only these of the usual sizes")
    arguments = parser.parse_args()
    header("feature", "rows", "alternative", *INTERFACES, "loss")
    with tempfile.TemporaryDirectory() as scratch:
        job_of = cache(partial(Job, kind=arguments.kind, folder=scratch))
        for feature in arguments.features:
            for n in ROWS[feature]:
                if not arguments.rows or n in arguments.rows:
                    report(job_of(n), feature)
