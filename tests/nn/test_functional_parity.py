import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import jtorch
import jtorch.nn.functional
from tests.helpers import assert_close, both


def compare(function, *shapes, order=1, device="cpu"):
    """Check `function(F, *tensors)` and its derivatives up to `order`, in float64."""

    def program(torch):
        rng = np.random.default_rng(0)

        def draw(shape):
            made = torch.tensor(rng.standard_normal(shape))
            return made.to(device) if torch is jtorch else made

        inputs = [draw(shape).requires_grad_() for shape in shapes]
        results = [function(torch.nn.functional, *inputs)]
        outputs = [results[0][0]] if isinstance(results[0], tuple) else results[:1]
        for left in reversed(range(order)):
            total = sum((output * draw(output.shape)).sum() for output in outputs)
            outputs = torch.autograd.grad(
                total, inputs, create_graph=left > 0, materialize_grads=True
            )
            results.append(outputs)
        return results

    assert_close(*both(program), 1e-8)


def sizes(rank, low, high):
    return st.tuples(*[st.integers(low, high)] * rank)


@settings(max_examples=40)
@given(st.data(), st.integers(1, 3), st.booleans(), st.sampled_from(["cpu", "cpu", "cuda"]))
def test_convolutions_of_any_geometry(data, rank, is_transposed, device):
    groups, taken, made = data.draw(sizes(3, 1, 2))
    space, window = data.draw(sizes(rank, 1, 7)), data.draw(sizes(rank, 1, 3))
    stride, gaps = data.draw(sizes(rank, 1, 3)), data.draw(sizes(rank, 1, 2))
    padding = data.draw(sizes(rank, 0, 2))
    options = {"stride": stride, "padding": padding, "dilation": gaps, "groups": groups}
    axes = list(zip(space, stride, padding, [(k - 1) * gap + 1 for k, gap in zip(window, gaps)]))
    if is_transposed:
        assume(all((n - 1) * step + span > 2 * cut for n, step, cut, span in axes))
        options["output_padding"] = [data.draw(st.integers(0, step - 1)) for step in stride]
    else:
        assume(all(n + 2 * extra >= span for n, _, extra, span in axes))
    name = f"conv{'_transpose' * is_transposed}{rank}d"
    channels = (groups * taken, made) if is_transposed else (groups * made, taken)
    shapes = (2, groups * taken, *space), (*channels, *window), (groups * made,)
    compare(lambda F, *tensors: getattr(F, name)(*tensors, **options), *shapes, device=device)


@settings(max_examples=25)
@given(sizes(2, 4, 12), sizes(2, 2, 4), sizes(2, 1, 4), sizes(2, 0, 1), sizes(2, 0, 1))
def test_pooling_of_any_geometry_with_ties(space, window, stride, padding, flags):
    ceil_mode, counts_padding = map(bool, flags)

    def pools(F, x):
        tied = x + (x.round() - x).detach()
        peaks, indices = F.max_pool2d(tied.float(), window, stride, padding, 1, ceil_mode, True)
        means = F.avg_pool2d(x, window, stride, padding, ceil_mode, counts_padding)
        return peaks.double().detach() + means, indices

    compare(pools, (2, *space))
    compare(lambda F, x: F.max_pool2d(x.relu(), window, stride, padding, 1, ceil_mode), (2, *space))


def classes(x):
    return x.detach().argmin(1)


LAYERS = {
    "layer_norm": (lambda F, x, w, b: F.layer_norm(x, [4], w, b), (3, 4), (4,), (4,)),
    "group_norm": (lambda F, x, w, b: F.group_norm(x, 2, w, b), (3, 4, 5), (4,), (4,)),
    "batch_norm": (lambda F, x, w: F.batch_norm(x, None, None, w, training=True), (3, 4, 5), (4,)),
    "softmax": (lambda F, x: F.softmax(x, 0) + F.log_softmax(x, 1), (3, 4)),
    "gelu": (lambda F, x: F.gelu(x) + F.gelu(x, approximate="tanh") + F.silu(x), (5,)),
    "cross_entropy": (lambda F, x: F.cross_entropy(x, classes(x), label_smoothing=0.1), (3, 4)),
    "attention": (lambda F, x: F.scaled_dot_product_attention(x, x, x, is_causal=True), (2, 3, 4)),
    "convolution": (lambda F, x, w: F.max_pool1d(F.conv1d(x, w, padding=2), 2), (2, 6), (3, 2, 2)),
}


@pytest.mark.parametrize("name", LAYERS)
def test_second_derivatives(name):
    compare(*LAYERS[name], order=2)


@pytest.mark.parametrize("name", LAYERS)
def test_compiled_layers(name):
    with jtorch.engine.mode("fused"):
        compare(*LAYERS[name])


@pytest.mark.parametrize(
    "layer",
    [
        lambda F, x: F.adaptive_avg_pool1d(x, 3) + F.adaptive_max_pool1d(x, 3),
        lambda F, x: F.max_pool1d(x, 2) + F.avg_pool1d(x, 2),
        lambda F, x: F.avg_pool1d(x, 3, 2, 1, True, False),
        lambda F, x: F.interpolate(x, scale_factor=1.5, mode="linear"),
        lambda F, x: F.pad(x, (2, -1), "reflect"),
        lambda F, x: F.conv_transpose1d(x, x[:1].transpose(0, 1), stride=2),
    ],
)
def test_one_layer_on_many_lengths(layer):
    for length in (7, 6, 9, 3, 8):
        compare(layer, (2, 4, length))


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact", "bilinear", "bicubic", "area"])
@pytest.mark.parametrize("target", [{"size": (3, 11)}, {"scale_factor": (1.3, 0.6)}])
def test_interpolation(mode, target):
    compare(lambda F, x: F.interpolate(x, mode=mode, **target), (1, 2, 7, 9))


@pytest.mark.parametrize("antialias", [False, True])
@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
def test_resized_bytes_are_rounded_exactly_alike(mode, antialias):
    pixels = np.random.default_rng(0).integers(0, 256, (1, 3, 17, 21), np.uint8)
    options = {"size": (7, 30), "mode": mode, "antialias": antialias}
    assert_close(*both(lambda t: t.nn.functional.interpolate(t.tensor(pixels), **options)))


def test_long_causal_attention():
    with jtorch.engine.mode("fused"):
        compare(LAYERS["attention"][0], (1, 259, 2))


@pytest.mark.parametrize("need_weights", [False, True])
def test_multi_head_attention_with_both_masks_and_extra_rows(need_weights):
    def layer(F, query, memory, packed, out, row, pairs):
        padding = memory.detach()[..., 0].T
        padding = padding.masked_fill(padding > 0.5, -math.inf)
        return F.multi_head_attention_forward(
            *(query, memory, memory, 4, 2, packed, None, row, -row, True, 0.0, out, None),
            key_padding_mask=padding,
            need_weights=need_weights,
            attn_mask=pairs.detach(),
        )

    compare(layer, (3, 2, 4), (5, 2, 4), (12, 4), (4, 4), (1, 1, 4), (4, 3, 5))


def test_ctc_with_repeated_empty_and_impossible_targets():
    def loss(F, x):
        targets = x.new_tensor([1, 1, 2, 2, 2, 2]).long()
        return F.ctc_loss(x.log_softmax(2), targets, (6, 3, 4), (3, 0, 3), 0, "none", True)

    compare(loss, (6, 3, 3))


def test_result_dtypes_under_autocast():
    def program(torch):
        F, x = torch.nn.functional, torch.ones(2, 2, 2)
        with torch.autocast("cpu"):
            low = F.conv1d(x, x)
            results = [
                *(low, F.linear(x, x[0]), F.scaled_dot_product_attention(x, x, x), F.gelu(low)),
                *(F.batch_norm(low, x[0, 0], x[0, 1], training=True), F.softmax(low, 0)),
                *(F.layer_norm(low, [1], x[0, 0, :1]), F.mse_loss(low, low)),
                F.cross_entropy(low, classes(low)),
            ]
        return [str(result.dtype) for result in results]

    assert_close(*both(program))


def test_compiled_block_on_a_tall_batch():
    def block(F, x, kernel, matrix, gain, bias):
        x = F.batch_norm(F.conv1d(x, kernel, bias), None, None, gain, bias, training=True)
        return F.linear(F.layer_norm(x.mT, [3], gain, bias), matrix, bias)

    with jtorch.engine.mode("fused"):
        compare(block, (4, 2, 70), (3, 2, 2), (3, 3), (3,), (3,))


@pytest.mark.parametrize(
    "call",
    [
        lambda F, x: F.avg_pool1d(x, 27, 2, 5, ceil_mode=True, count_include_pad=False),
        lambda F, x: F.max_pool1d(x, 13, 1, 6, 2),
        lambda F, x: F.max_pool2d(x.view(2, 3, 60).round(), (2, 29), (1, 2), (1, 9), 1, True, True),
    ],
)
def test_pools_whose_windows_overlap_heavily(call):
    def program(torch):
        torch.manual_seed(0)
        x = torch.randn(2, 3, 60, requires_grad=True)
        results = call(torch.nn.functional, x)
        first = results[0] if isinstance(results, tuple) else results
        return results, torch.autograd.grad(first.sin().sum(), x)

    assert_close(*both(program))
