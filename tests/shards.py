"""Deals the test files out to xdist's workers, in the same way on every run.

The tests of one process share its caches, so a failure may depend on the files that ran before.
With a fixed deal, it can be repeated.
"""

import collections

import pytest

# Roughly the seconds that the slowest files take.
SECONDS = {
    "conformance/test_tables_parity.py": 70,
    "conformance/test_cuda_lowering_parity.py": 36,
    "conformance/test_strides_parity.py": 28,
    "engine/test_random_programs_parity.py": 20,
    "engine/test_padding.py": 35,
    "cuda/test_attention.py": 17,
    "interop/test_pure.py": 16,
    "engine/xla_backend/test_lowering.py": 16,
    "engine/test_subnormals.py": 14,
    "engine/test_loops.py": 13,
    "engine/test_interruptions.py": 18,
    "engine/test_failures.py": 12,
    "distributed/test_three_ranks.py": 12,
    "distributed/test_sharding.py": 12,
    "checkpoint/test_interruptions.py": 11,
    "utils/data/test_workers.py": 11,
    "ops/test_blocks.py": 10,
    "engine/test_resources.py": 10,
    "engine/test_paths.py": 9,
    "engine/test_arithmetic.py": 8,
}
SECONDS_PER_TEST = 0.07


def assign(items, workers):
    """Put each file's tests in one of `workers` groups, which take about equally long."""
    files = collections.defaultdict(list)
    for item in items:
        files[item.nodeid.partition("::")[0].removeprefix("tests/")].append(item)
    seconds = {name: SECONDS.get(name, SECONDS_PER_TEST * len(files[name])) for name in files}
    # The comparisons with PyTorch may be selected alone, so they are balanced by themselves.
    loads = collections.defaultdict(lambda: [0.0] * workers)
    for name in sorted(files, key=seconds.get, reverse=True):
        load = loads[name.endswith("_parity.py")]
        group = load.index(min(load))
        load[group] += seconds[name]
        for item in files[name]:
            item.add_marker(pytest.mark.xdist_group(str(group)))
