"""The statistics against a reference model, on seeded samples."""
import math
import pathlib
import random
import statistics

import pytest

from support import tools


def computed(sample_sets):
    path = pathlib.Path("samples")
    path.write_text("".join(" ".join(map(repr, samples)) + "\n" for samples in sample_sets))
    with path.open() as lines:
        out = tools.run(tools.BUILD / "tests/bench/print-statistics", stdin=lines).stdout
    return [[float(word) for word in line.split()] for line in out.splitlines()]


def reference(samples):
    ordered, n = sorted(samples), len(samples)
    k = 0
    while 40 * sum(math.comb(n, i) for i in range(k + 1)) <= 2**n:
        k += 1
    return [statistics.median(ordered), statistics.mean(ordered[n // 4:n - n // 4]),
            ordered[math.ceil(n * 95 / 100) - 1], ordered[math.ceil(n * 99 / 100) - 1],
            *([ordered[k - 1], ordered[-k]] if k else [math.nan] * 2)]


def test_order_statistics_match_the_model():
    generator = random.Random(1)
    sets = [[generator.lognormvariate(0, 1) for _ in range(n)] for n in [*range(1, 60), 100, 333]]
    for samples, figures in zip(sets, computed(sets), strict=True):
        assert figures[:6] == pytest.approx(reference(samples), nan_ok=True)


def test_correlated_samples_have_a_larger_error():
    alternating = [1.0, 2.0] * 50
    plain = statistics.stdev(alternating) / math.sqrt(100) / 1.5
    mixed, in_phases = computed([alternating, sorted(alternating)])
    assert mixed[6] == pytest.approx(plain) and in_phases[6] > 5 * plain
