from collections import Counter

import pytest

from .backends import BACKENDS, backend
from .check import check

CASES = 30


@pytest.mark.parametrize("name", BACKENDS)
def test_one_model_everywhere(name):
    first, counts = CASES * BACKENDS.index(name), Counter()
    with backend(name) as options:
        for seed in range(first, first + CASES):
            counts.update(check(seed, **options))
    assert min(counts["scikit-learn"], counts["refit"], counts["code"]) >= CASES / 6, counts
