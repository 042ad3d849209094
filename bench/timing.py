"""The clock that the benchmarks share."""

import math
import time
from collections.abc import Callable


def timed[Result](work: Callable[[], Result], runs: int) -> tuple[float, Result]:
    """The least seconds of several runs, and the last result."""
    least = math.inf
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        least = min(least, time.perf_counter() - start)
    return least, result
