import importlib
import random

import numpy as np
import pytest
import torch

import jtorch

LOADERS = {
    "shuffle": lambda data, g: data.DataLoader(range(23), 4, shuffle=True, generator=g),
    "replacement": lambda data, g: data.RandomSampler(range(9), True, 70, g),
    "oversampled": lambda data, g: data.RandomSampler(range(9), False, 22, g),
    "subset": lambda data, g: data.SubsetRandomSampler(range(5, 30, 2), g),
    "weighted": lambda data, g: data.WeightedRandomSampler([0.1, 5, 2, 0, 1], 12, True, g),
    "weighted once": lambda data, g: data.WeightedRandomSampler([0.1, 5, 2, 3, 1], 4, False, g),
    "distributed": lambda data, g: data.DistributedSampler(range(11), 3, 2, seed=4),
    "more ranks than samples": lambda data, g: data.DistributedSampler(range(2), 7, 6),
    "cut": lambda data, g: data.DistributedSampler(range(11), 3, 1, drop_last=True),
}


def both(program):
    results = []
    for library in (jtorch, torch):
        library.manual_seed(7)
        results.append(program(library, importlib.import_module(f"{library.__name__}.utils.data")))
    return results


@pytest.mark.parametrize("own_generator", [False, True])
@pytest.mark.parametrize("name", LOADERS)
def test_seed_gives_pytorchs_order_and_leaves_the_same_state(name, own_generator):
    def program(library, data):
        generator = library.Generator().manual_seed(1) if own_generator else None
        source = LOADERS[name](data, generator)
        epochs = [[np.asarray(item).tolist() for item in source] for _ in range(2)]
        return epochs, len(source), library.rand(2, generator=generator).tolist()

    ours, theirs = both(program)
    assert ours == theirs


def test_random_split_is_pytorchs():
    ours, theirs = both(
        lambda _, data: [p.indices for p in data.random_split(range(17), [0.7, 0.3])]
    )
    assert ours == theirs


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("persistent", [False, True])
def test_workers_get_pytorchs_seeds(persistent):
    def program(library, data):
        def draw(keys):
            return keys, data.get_worker_info().seed, random.random(), np.random.rand()

        loader = data.DataLoader(
            range(6), 2, True, num_workers=2, collate_fn=draw, persistent_workers=persistent
        )
        return [list(loader) for _ in range(2)]

    ours, theirs = both(program)
    assert ours == theirs
