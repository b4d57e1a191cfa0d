"""Host kernels take other routes on large arrays, which must lead to the same results."""

import tracemalloc

import ml_dtypes
import numpy as np
import pytest

import jtorch
from jtorch.nn import functional as F

EDGES = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-40, 0.5, -2.5, 1.0, -1.0, 6.0]


@pytest.fixture(autouse=True)
def _on_the_host():
    with jtorch.engine.mode("host"):
        yield


def normal(*shape):
    return jtorch.randn(shape, generator=jtorch.Generator().manual_seed(sum(shape)))


def bits(tensor):
    return tensor.contiguous().view(jtorch.uint8).numpy()


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "c8", "c16", ml_dtypes.bfloat16])
@pytest.mark.parametrize("shape", [(), (50, 1), (50, 120)])
def test_a_choice_keeps_every_bit(dtype, shape):
    random = np.random.default_rng(0)
    yes, no = random.choice(EDGES, (50, 120)).astype(dtype), random.choice(EDGES, shape)
    no, mask = np.asarray(no).astype(dtype), random.random((50, 120)) < 0.5
    chosen = jtorch.where(*map(jtorch.tensor, (mask, yes, no)))
    np.testing.assert_array_equal(bits(chosen), np.where(mask, yes, no).view("u1"))


@pytest.mark.parametrize(
    "function",
    [
        F.relu,
        F.relu6,
        F.leaky_relu,
        F.hardtanh,
        F.hardshrink,
        lambda x: x.clamp(0, 1),
        lambda x: x.clamp(max=-0.0),
        lambda x: F.huber_loss(x, x * 0, "none"),
    ],
)
def test_kinked_functions_give_the_same_bits_at_every_size(function):
    def run(repeats):
        x = jtorch.tensor(EDGES * 2 * repeats, requires_grad=True)
        result = function(x)
        result.backward(jtorch.tensor((EDGES[::-1] + EDGES) * repeats))
        return jtorch.stack([result.detach(), x.grad]).nan_to_num(7, 8, 9)

    small = run(1)
    for repeats in (300, 13_000):
        np.testing.assert_array_equal(bits(run(repeats)), bits(small.tile(repeats)))


LAYERS = {
    "gelu": lambda x, w: F.gelu(x) * w,
    "softmax": lambda x, w: x.softmax(-1) + x.log_softmax(-1) * w,
    "layer_norm": lambda x, w: F.layer_norm(x, w.shape, w, w),
    "rms_norm": lambda x, w: F.rms_norm(x, w.shape, w),
    "loss": lambda x, w: F.smooth_l1_loss(x, w.expand_as(x), reduction="sum") / 100,
    "attention": lambda x, w: F.scaled_dot_product_attention(x, x * w, x, is_causal=True),
}


@pytest.mark.parametrize("layer", LAYERS.values(), ids=LAYERS)
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 1, 3), (3, 2, 1, 0)])
def test_a_large_batch_gives_what_its_samples_give(layer, order):
    def run(x):
        x, w = x.detach().requires_grad_(), normal(40).requires_grad_()
        result = layer(x, w)
        return result.detach(), *jtorch.autograd.grad(
            result.sin().sum() if result.ndim else result, (x, w)
        )

    x = normal(3, 23, 101, 40).permute(order).contiguous().permute(order)
    before = x.clone().numpy().copy()
    whole, (results, x_grads, w_grads) = run(x), zip(*map(run, x.split(1)))
    expected = jtorch.cat(results) if whole[0].ndim else sum(results), jtorch.cat(x_grads)
    jtorch.testing.assert_close(whole[:2], expected, atol=1e-4, rtol=1e-4)
    jtorch.testing.assert_close(whole[2], sum(w_grads), atol=2e-2, rtol=1e-4)
    np.testing.assert_array_equal(x.numpy(), before)


def test_a_chain_holds_no_temporary_whole():
    x, classes = normal(1024, 4096).requires_grad_(), jtorch.arange(1024)
    F.cross_entropy(x[:2], classes[:2]).item()
    tracemalloc.start()
    try:
        F.cross_entropy(x, classes).item()
        assert tracemalloc.get_traced_memory()[1] < x.nbytes / 3
    finally:
        tracemalloc.stop()


def test_bfloat16_is_converted_by_its_bits_as_its_own_casts_do():
    halves = np.arange(1 << 16, dtype="u4") << 16
    words = (halves[:, None] + np.array([0, 0x7FFF, 0x8000, 0x8001], "u4")).view("f4")
    for x in (words, words[~np.isnan(words).any(1)]):
        narrow = jtorch.tensor(x).bfloat16()
        with np.errstate(invalid="ignore"):
            expected = x.astype(ml_dtypes.bfloat16)
        np.testing.assert_array_equal(bits(narrow), expected.view("u1"))
        np.testing.assert_array_equal(narrow.float(), expected.astype("f4"))


@pytest.mark.parametrize("rows", [5, 3000])
def test_only_the_classes_that_count_get_a_gradient(rows):
    x, classes = normal(rows, 100).requires_grad_(), jtorch.arange(rows) % 100
    classes[::4] = -100
    F.nll_loss(x, classes, reduction="sum").backward()
    np.testing.assert_array_equal(x.grad, -1 * (classes.numpy()[:, None] == np.arange(100)))


@pytest.mark.parametrize("width", [3, 100, 2000])
def test_the_extremes_of_many_rows_keep_nan(width):
    x = normal(70, width).numpy().copy()
    x[5, -1], x[6, 0], x[7] = np.nan, np.nan, -np.inf
    np.testing.assert_array_equal(jtorch.tensor(x).amax(1), x.max(1))
    np.testing.assert_array_equal(jtorch.tensor(x).amin(1, True), x.min(1, keepdims=True))


@pytest.mark.parametrize("rows", [1, 40, 5000])
def test_many_rows_are_added_at_repeated_indices(rows):
    random = np.random.default_rng(rows)
    index, table = random.zipf(1.3, 900) % rows, random.integers(-9, 9, (rows, 160))
    updates = random.integers(-9, 9, (900, 160))
    added = jtorch.tensor(table).index_add(0, jtorch.tensor(index), jtorch.tensor(updates))
    np.add.at(table, index, updates)
    np.testing.assert_array_equal(added, table)
