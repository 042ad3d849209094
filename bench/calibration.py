"""What calibration adds to an evaluation.

PYTHONPATH=build/python python bench/calibration.py [--rows N] [--threads N] [--device cpu|gpu]
"""

import argparse
import timeit
from functools import partial

import numpy as np
import scoresweep as ss
from sklearn.metrics import log_loss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=float, default=1e7)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    random = np.random.default_rng(1)
    for prevalence in (0.01, 0.1, 0.5):
        labels = random.random(int(options.rows)) < prevalence
        chances = 1 / (1 + np.exp(-random.normal(3 * labels - 4, 1.5)))
        for scores in (chances.astype(np.float32), chances):
            plain = partial(ss.evaluate, labels, scores, threads=options.threads, device=options.device)
            calibrated = partial(plain, calibration=True)
            np.testing.assert_allclose(
                calibrated().metric("log_loss") or np.nan, log_loss(labels, scores.astype(float)), 1e-12
            )
            before, after = (min(timeit.repeat(call, number=1, repeat=9)) for call in (plain, calibrated))
            print(f"{prevalence:4.0%} positive, {scores.dtype}: {1e3 * before:6.1f} ms, {after / before - 1:+.0%}")


if __name__ == "__main__":
    main()
