"""Run `python -m tests.differential FIRST LAST` for more seeds than the test suite takes."""

import sys
import traceback
from collections import Counter

from .backends import BACKENDS, backend
from .check import check


def main():
    first, last = map(int, sys.argv[1:3])
    counts = Counter()
    for place, name in enumerate(BACKENDS):
        with backend(name) as options:
            for seed in range(first, last):
                if seed % len(BACKENDS) != place:
                    continue
                try:
                    counts.update(check(seed, **options))
                except Exception:
                    counts["failed"] += 1
                    print(f"Seed {seed} failed on {name}:\n{traceback.format_exc(-2)}", flush=True)
    print(dict(counts))
    sys.exit(counts["failed"] > 0)


if __name__ == "__main__":
    main()
