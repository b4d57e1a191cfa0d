"""Times every family of ops beside PyTorch: alone and with its gradient, small and large.

A call is repeated until jtorch has chosen how to run it, and each repeat waits for its result, so
nothing gains from being fused with other work.
"""

import argparse
import importlib
import json
import math
import re
import statistics
import sys
import time

import harness
import numpy as np

SIDES = {"small": 32, "large": 1024}
TIMED = 7
# jtorch is warmed up until it has made as many calls and taken as many seconds as one of these.
WARM = (400, 0), (60, 0.2), (0, 1.5)


class Inputs:
    """The operands at one size. Each has about `n * n` elements, the same on both libraries."""

    def __init__(self, torch, n):
        rng = np.random.default_rng(0)
        self.n = n

        def floats(*shape):
            return torch.tensor(rng.standard_normal(shape, np.float32))

        def integers(*shape):
            return torch.tensor(rng.integers(0, n, shape))

        side = math.isqrt(n)
        self.x, self.y, self.row = floats(n, n), floats(n, n), floats(n)
        self.positive, self.near_one = self.x.abs() + 0.1, self.x / 100 + 1
        self.mask, self.index, self.rows = self.y > 0, integers(n, n), integers(n)
        self.edges = self.row.sort().values
        self.images = floats(n // 32, 32, 32, 32)
        self.filters = floats(32, 32, 3, 3)
        self.grid = floats(n // 32, 32, 32, 2).tanh()
        self.heads = floats(max(1, n // 256), 8, n // 4, 64)
        self.square = floats(n // 4, n // 4) + side * torch.eye(n // 4)
        self.definite = self.square @ self.square.T
        self.batch = floats(n * n // 64, 4, 4) + 4 * torch.eye(4)


def families(torch, a):
    """Return, by family and op, a function and the tensors to call it on."""
    F, linalg, x, y, n = torch.nn.functional, torch.linalg, a.x, a.y, a.n
    return {
        "arithmetic": {
            "add": (torch.add, x, y),
            "broadcast mul": (torch.mul, x, a.row),
            "div": (torch.div, x, a.positive),
            "addcmul": (torch.addcmul, x, y, a.positive),
            "remainder": (torch.remainder, x, a.positive),
            "clamp": (lambda x: x.clamp(-1, 1), x),
            "round": (torch.round, x),
        },
        "powers": {
            "exp": (torch.exp, x),
            "exp2": (torch.exp2, x),
            "log": (torch.log, a.positive),
            "log2": (torch.log2, a.positive),
            "sqrt": (torch.sqrt, a.positive),
            "pow": (torch.pow, a.positive, y),
        },
        "trigonometry": {"sin": (torch.sin, x), "atan2": (torch.atan2, x, y)},
        "special": {"erf": (torch.erf, x), "lgamma": (torch.lgamma, a.positive)},
        "comparison": {
            "less": (torch.lt, x, y),
            "where": (torch.where, a.mask, x, y),
            "maximum": (torch.maximum, x, y),
        },
        "reductions": {
            "sum": (torch.sum, x),
            "sum(0)": (lambda x: x.sum(0), x),
            "sum(1)": (lambda x: x.sum(1), x),
            "prod(1)": (lambda x: x.prod(1), a.near_one),
            "var(1)": (lambda x: x.var(1), x),
            "norm(1)": (lambda x: x.norm(dim=1), x),
            "logsumexp(1)": (lambda x: x.logsumexp(1), x),
        },
        "extrema": {
            "max": (torch.max, x),
            "max(1)": (lambda x: x.max(1).values, x),
            "amax(1)": (lambda x: x.amax(1), x),
            "argmax(1)": (lambda x: x.argmax(1), x),
        },
        "running": {
            "cumsum(0)": (lambda x: x.cumsum(0), x),
            "cumsum(1)": (lambda x: x.cumsum(1), x),
            "cumprod(1)": (lambda x: x.cumprod(1), a.near_one),
            "cummax(1)": (lambda x: x.cummax(1).values, x),
            "logcumsumexp(1)": (lambda x: x.logcumsumexp(1), x),
        },
        "ordering": {
            "sort": (lambda x: x.sort().values, x),
            "topk": (lambda x: x.topk(10).values, x),
            "median(1)": (lambda x: x.median(1).values, x),
        },
        "searching": {
            "unique": (torch.unique, a.index),
            "nonzero": (torch.nonzero, a.mask),
            "bucketize": (lambda x: torch.bucketize(x.detach(), a.edges), x),
            "bincount": (lambda index: index.flatten().bincount(), a.index),
        },
        "gathering": {
            "gather": (lambda x: x.gather(1, a.index), x),
            "index_select": (lambda x: x.index_select(0, a.rows), x),
            "mask": (lambda x: x[a.mask], x),
            "embedding": (F.embedding, a.rows, x),
        },
        "scattering": {
            "scatter": (lambda x, y: x.scatter(1, a.index, y), x, y),
            "scatter_add": (lambda x, y: x.scatter_add(1, a.index, y), x, y),
            "index_add": (lambda x, y: x.index_add(0, a.rows, y), x, y),
            "index_put": (lambda x, y: x.index_put((a.rows,), y, accumulate=True), x, y),
        },
        "rearranging": {
            "cat": (lambda x, y: torch.cat([x, y], 1), x, y),
            "transposed copy": (lambda x: x.T.contiguous(), x),
            "flip": (lambda x: x.flip(1), x),
            "tril": (torch.tril, x),
            "pad": (lambda x: F.pad(x, (1, 1, 1, 1), "reflect"), a.images),
            "to bfloat16": (lambda x: x.bfloat16(), x),
        },
        "products": {
            "matmul": (torch.matmul, x, y),
            "matrix times vector": (torch.mv, x, a.row),
            "einsum": (lambda q: torch.einsum("bhqd,bhkd->bhqk", q, q), a.heads),
            "cdist": (torch.cdist, a.square, a.definite),
        },
        "linalg": {
            "solve": (linalg.solve, a.square, a.definite),
            "cholesky": (linalg.cholesky, a.definite),
            "qr": (lambda x: linalg.qr(x).R, a.square),
            "svdvals": (linalg.svdvals, a.square),
            "eigvalsh": (linalg.eigvalsh, a.definite),
            "inv of 4 by 4s": (linalg.inv, a.batch),
        },
        "fft": {"rfft": (torch.fft.rfft, x), "fft2": (torch.fft.fft2, x)},
        "random": {
            "rand": (lambda: torch.rand(n, n),),
            "randn": (lambda: torch.randn(n, n),),
            "randint": (lambda: torch.randint(n, (n, n)),),
            "randperm": (lambda: torch.randperm(n * n),),
            "multinomial": (lambda: torch.multinomial(a.positive, 1),),
            "dropout": (F.dropout, x),
        },
        "activations": {
            "relu": (F.relu, x),
            "gelu": (F.gelu, x),
            "tanh": (torch.tanh, x),
            "softmax": (lambda x: x.softmax(1), x),
        },
        "normalization": {
            "layer_norm": (lambda x, gain: F.layer_norm(x, (n,), gain), x, a.row),
            "batch_norm": (lambda x: F.batch_norm(x, None, None, training=True), a.images),
        },
        "convolution": {"conv2d": (lambda x, w: F.conv2d(x, w, padding=1), a.images, a.filters)},
        "attention": {"attention": (F.scaled_dot_product_attention, *[a.heads] * 3)},
        "pooling": {
            "max_pool2d(2)": (lambda x: F.max_pool2d(x, 2), a.images),
            "max_pool2d(3, 2, 1)": (lambda x: F.max_pool2d(x, 3, 2, 1), a.images),
            "avg_pool2d(3, 2, 1)": (lambda x: F.avg_pool2d(x, 3, 2, 1), a.images),
            "adaptive_avg_pool2d": (lambda x: F.adaptive_avg_pool2d(x, 7), a.images),
        },
        "resampling": {
            "nearest": (lambda x: F.interpolate(x, scale_factor=2), a.images),
            "bilinear": (lambda x: F.interpolate(x, scale_factor=2, mode="bilinear"), a.images),
            "grid_sample": (lambda x, g: F.grid_sample(x, g, align_corners=True), a.images, a.grid),
        },
        "losses": {"cross_entropy": (F.cross_entropy, x, a.rows), "mse_loss": (F.mse_loss, x, y)},
    }  # fmt: skip


def is_warm(torch, times):
    """Return whether a library has had its chance to compile a call. PyTorch never does."""
    spent = sum(times) - max(times)
    return torch.__name__ == "torch" or any(len(times) >= n and spent >= s for n, s in WARM)


def settled(torch, action, clock):
    """Return the median time of the last calls of many."""
    times = []
    while len(times) < 2 * TIMED or not is_warm(torch, times):
        start = clock()
        results = action()
        torch.cpu.synchronize()
        times.append(clock() - start)
        del results
    return statistics.median(times[-TIMED:])


def time_op(torch, function, tensors, clock):
    """Return an op's time alone and, if it has a gradient, together with that."""
    found = {"forward": settled(torch, lambda: function(*tensors), clock)}
    tensors = [t.detach().requires_grad_(t.is_floating_point()) for t in tensors]
    if (result := function(*tensors)).requires_grad:
        seed, leaves = torch.randn_like(result), [t for t in tensors if t.requires_grad]

        def both():
            result = function(*tensors)
            return result, torch.autograd.grad(result, leaves, seed)

        found["with gradient"] = settled(torch, both, clock)
    return found


def time_all(torch, args):
    """Return a row of family, op, column and seconds for each measurement."""
    clock, rows = time.process_time if args.cpu_time else time.perf_counter, []
    for size in args.sizes:
        for family, ops in families(torch, Inputs(torch, SIDES[size])).items():
            for name, (function, *tensors) in ops.items():
                if re.search(args.k, f"{family} {name}"):
                    times = time_op(torch, function, tensors, clock)
                    rows += [(family, name, f"{size}, {k}", v) for k, v in times.items()]
    return rows


def print_tables(theirs, ours):
    """Print how many times as long as PyTorch jtorch takes, by op and then by family."""
    columns = list(dict.fromkeys(row[2] for row in ours))
    cells, ratios = {}, {}
    for (family, name, column, seconds), (*_, reference) in zip(ours, theirs):
        text = f"{seconds / reference:.2f} ({harness.duration(seconds)})"
        cells.setdefault(f"{family}: {name}", {})[column] = text
        ratios.setdefault(family, {}).setdefault(column, []).append(seconds / reference)
    means = {
        family: {k: f"{statistics.geometric_mean(v):.2f}" for k, v in by_column.items()}
        for family, by_column in ratios.items()
    }
    for title, table in (("Op", cells), ("Family, geometric mean", means)):
        print(f"\n| {title} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
        for label, row in table.items():
            print(f"| {label} | {' | '.join(row.get(column, '') for column in columns)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", default="", help="regular expression on 'family op'")
    parser.add_argument("--sizes", nargs="+", choices=SIDES, default=list(SIDES))
    parser.add_argument("--cpu-time", action="store_true", help="for one core of a busy machine")
    parser.add_argument("--run", metavar="LIBRARY", help="time one library, here")
    args = parser.parse_args()
    if args.run:
        print(json.dumps(time_all(importlib.import_module(args.run), args)))
        return
    print("jtorch's time as a multiple of PyTorch's: lower is better.")
    print_tables(*(harness.in_process(*sys.argv, "--run", name) for name in ("torch", "jtorch")))


if __name__ == "__main__":
    main()
