"""`choose_k` beside the `kmedoids` package. Pass --quick for small sizes."""

import sys
from functools import partial

import kmedoids
import numpy as np
from harness import blobs, duration, header, letter, row, timed

import cymedoids as cm

QUICK = "--quick" in sys.argv
KS = range(2, 21)


def peer_loop(D, criterion, n_cpu):
    """Warm-started too, and given the transpose, which is the peer's faster layout."""
    rng, medoids, scores, losses = np.random.default_rng(0), np.zeros(1, int), [], []
    for _ in KS:
        medoids = np.append(medoids, rng.choice(np.setdiff1d(np.arange(len(D)), medoids)))
        result = kmedoids.fasterpam(D.T, medoids, n_cpu=n_cpu)
        medoids = result.medoids.astype(int)
        if criterion == "silhouette":
            scores.append(kmedoids.silhouette(D, result.labels, n_cpu=n_cpu)[0])
        else:
            scores.append(kmedoids.medoid_silhouette(D.T, result.medoids)[0])
        losses.append(result.loss)
    return KS[int(np.argmax(scores))], max(scores), np.array(losses)


def dynmsc(D):
    result = kmedoids.dynmsc(D.T, KS[-1], random_state=0)
    return result.bestk, result.loss, None


def beside_the_peer(name, X):
    D = cm.pairwise(X.astype(np.float32))
    for criterion in ("silhouette", "medoid_silhouette"):
        ours, choice = timed(partial(cm.choose_k, D, KS, metric="precomputed", criterion=criterion))
        peers = {"fasterpam loop": [partial(peer_loop, D, criterion, n) for n in (1, 2)]}
        if criterion == "medoid_silhouette":
            peers["dynmsc"] = [partial(dynmsc, D)]
        for peer, settings in peers.items():
            theirs, (k, score, losses) = min((timed(s, 1) for s in settings), key=lambda t: t[0])
            row(
                f"{name}, {len(X):,}", criterion, peer, duration(ours), duration(theirs),
                f"{theirs / ours:.1f}×", f"{choice.k} / {k}", f"{choice.score:.3f} / {score:.3f}",
                "" if losses is None else f"{np.mean(choice.losses / losses):.4f}",
            )  # fmt: skip


def main():
    print("k from 2 to 20 on a float32 matrix. dynmsc optimizes the score, the others the loss.")
    header(
        "Data", "Criterion", "Peer", "Ours", "Peer's", "Speed-up", "k, ours / peer's",
        "Score, ours / peer's", "Loss ratio",
    )  # fmt: skip
    n = 3000 if QUICK else 10_000
    beside_the_peer("letter", letter(n))
    beside_the_peer("12 blobs", blobs(n, 16, 12))


if __name__ == "__main__":
    main()
