"""Times one epoch of a DataLoader."""

import collections
import importlib
import time

import harness
import numpy as np

Sample = collections.namedtuple("Sample", "box label")
Box = collections.namedtuple("Box", "corner score")


def data_of(torch):
    return importlib.import_module(f"{torch.__name__}.utils.data")


def epoch_seconds(loader):
    def epoch():
        for _ in loader:
            pass

    return harness.seconds(epoch)


def tensor_dataset(torch, split=False):
    """50,000 shuffled rows of 64 numbers with labels, in batches of 64."""
    data = data_of(torch)
    dataset = data.TensorDataset(torch.randn(50_000, 64), torch.arange(50_000))
    if split:
        dataset, _ = data.random_split(dataset, [0.9, 0.1])
    return epoch_seconds(data.DataLoader(dataset, 64, shuffle=True))


class Rows:
    """A hand-written dataset that indexes two tensors: 20,000 rows of 64 numbers with labels."""

    def __init__(self, torch):
        self.inputs, self.labels = torch.randn(20_000, 64), torch.arange(20_000)

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, index):
        return self.inputs[index], self.labels[index]


def rows(torch):
    return epoch_seconds(data_of(torch).DataLoader(Rows(torch), 64, shuffle=True))


def namedtuples(torch, convert):
    """20,000 shuffled samples of nested namedtuples, in batches of 64."""
    table = np.random.default_rng(0).random((20_000, 16), np.float32)
    samples = [Sample(Box(convert(row), i / 2), {"id": i}) for i, row in enumerate(table)]
    return epoch_seconds(data_of(torch).DataLoader(samples, 64, shuffle=True))


class Images:
    """2,048 random crops of 3 by 224 by 224, scaled to float32."""

    def __init__(self, torch):
        self.torch = torch
        self.pixels = np.random.default_rng(0).integers(0, 256, (3, 256, 256), np.uint8)

    def __len__(self):
        return 2048

    def __getitem__(self, index):
        top, left = np.random.randint(32, size=2)
        crop = self.pixels[:, top : top + 224, left : left + 224] / np.float32(255)
        return self.torch.from_numpy(crop), index


def images(torch, persistent):
    """Batches of 32 from 2 workers. The wait for the very first batch is stated apart."""
    loader = data_of(torch).DataLoader(
        Images(torch), 32, shuffle=True, num_workers=2, persistent_workers=persistent
    )
    start = time.perf_counter()
    next(iter(loader))
    start_up = time.perf_counter() - start

    def epoch():
        for pixels, _ in loader:
            pixels.sum().item()

    return {"seconds": harness.seconds(epoch, repeats=3), "seconds to start": start_up}


if __name__ == "__main__":
    harness.main(
        {
            "TensorDataset": tensor_dataset,
            "TensorDataset under random_split": lambda torch: tensor_dataset(torch, split=True),
            "Dataset that indexes tensors": rows,
            "Nested namedtuples of arrays": lambda torch: namedtuples(torch, np.array),
            "Nested namedtuples of tensors": lambda torch: namedtuples(torch, torch.tensor),
            "Images, 2 workers": lambda torch: images(torch, persistent=False),
            "Images, 2 persistent workers": lambda torch: images(torch, persistent=True),
        }
    )
