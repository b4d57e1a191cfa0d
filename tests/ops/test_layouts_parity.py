"""Results lie in memory as PyTorch's do, so the same views are possible afterwards."""

import re

import pytest

from tests.helpers import assert_close, both, order_of, stored_in

ONE = """abs neg sin exp sqrt sigmoid round erf isnan logical_not square nan_to_num
nn.functional.relu nn.functional.gelu nn.functional.silu nn.functional.logsigmoid tril"""
TWO = "add mul div pow lt maximum remainder logical_and atan2"
CALLS = {
    "clamp": lambda torch, x: x.clamp(0.2, 0.6),
    "where": lambda torch, x: torch.where(x > 0.5, x, 0),
    "masked_fill": lambda torch, x: x.masked_fill(x > 0.5, 0),
    "softmax": lambda torch, x: x.softmax(1),
    "dropout": lambda torch, x: torch.nn.functional.dropout(x, 1.0) * 0,
    "chain": lambda torch, x: (2 - x * 3).tanh() + 1,
    "after a vector": lambda torch, x: torch.ones(3) * x,
    "after a matrix": lambda torch, x: torch.ones(x.shape) * x,
    "before a matrix": lambda torch, x: x * torch.ones(x.shape),
    "sliced": lambda torch, x: -x[:, 1:3],
    "expanded": lambda torch, x: x[:1].expand(x.shape[0], -1, -1)[:, :, :1].exp(),
    "in place": lambda torch, x: x.clone().mul_(2),
}


def assert_same_layout(call):
    def program(torch):
        torch.manual_seed(0)
        leaf = torch.rand(2, 3, 4, requires_grad=True)
        result = call(torch, leaf.transpose(1, 2))
        if result.requires_grad:
            (result * torch.arange(result.numel()).view(result.shape)).sum().backward()
        return result, leaf.grad, [n for n, size in zip(result.stride(), result.shape) if size > 1]

    assert_close(*both(program), tol=1e-4)


@pytest.mark.parametrize("name", [*ONE.split(), *TWO.split()])
def test_functions_of_a_transposed_tensor(name):
    def call(torch, x):
        for part in name.split("."):
            torch = getattr(torch, part)
        return torch(x, x.detach() + 1) if name in TWO.split() else torch(x)

    assert_same_layout(call)


@pytest.mark.parametrize("name", CALLS)
def test_expressions_of_a_transposed_tensor(name):
    assert_same_layout(CALLS[name])


def test_heads_are_joined_by_a_view_that_shares_memory():
    def program(torch):
        torch.manual_seed(0)
        heads = torch.randn(2, 5, 12).view(2, 5, 3, 4).transpose(1, 2)
        mixed = torch.nn.functional.scaled_dot_product_attention(heads * 2, heads, heads).relu()
        mixed.transpose(1, 2).view(2, 5, 12)[:, 0, 3:6] = 7
        return mixed

    assert_close(*both(program))


# Calls that PyTorch's tables make only on small or flat tensors. `y` is contiguous.
EXPRESSIONS = {
    (2, 4, 6): """
        F.mse_loss(y, x, reduction="none"); F.soft_margin_loss(x, y, reduction="none")
        F.kl_div(x, y, reduction="none"); F.gaussian_nll_loss(y, y, x, reduction="none")
        F.conv1d(x, y); F.conv1d(y, x); F.avg_pool1d(x, 2); F.max_pool1d(x, 2)
        F.batch_norm(x, None, None, training=True); torch.tensor(x.numpy())
        nn.LSTM(6, 3, batch_first=True)(x)[0]; nn.GRU(6, 3)(x)[0]
        nn.MultiheadAttention(6, 2, batch_first=True)(x, x, x)
        nn.MultiheadAttention(6, 2, batch_first=True).eval().requires_grad_(False)(x, x, x)
        rnn.pad_packed_sequence(rnn.pack_padded_sequence(x, [4, 3], True), True)
    """,
    (2, 4, 6, 6): """
        F.conv2d(x, y); F.conv2d(y, x); F.conv2d(x[0], y); F.conv_transpose2d(x[:, :2], y)
        F.group_norm(x, 2); F.instance_norm(x); F.batch_norm(x, None, None, training=True)
        F.max_pool2d(x, 2, return_indices=True); F.adaptive_avg_pool2d(x, 2); F.pixel_shuffle(x, 2)
        F.interpolate(x, 3, mode="bilinear"); F.pad(x, (1, 1)); F.pad(x, (-1, 0)); x.roll(1, 1)
        torch.cat([x, x], 1); torch.cat([x, y]); torch.stack([x, x]); torch.stack([x, x], 2)
        x[:, [0, 2]]; x[[0, 1], :, [0, 1]]; y[0, 0][(x * 2).long()]; x[:1].expand_as(x).clone()
        x.sum(0); x.sort(1); x @ x; torch.special.entr(x); torch.special.bessel_j0(x)
        torch.fft.fft(x, dim=1); torch.fft.irfft2(x, dim=(0, 2)); torch.fft.ihfft2(x)
        torch.einsum("bhqd,bhkd->bqhk", x, y); torch.einsum("bhqd,bhkd->bhkq", x, y)
        torch.einsum("bhqd,bikd->kq", x, y); torch.einsum("bhqd,bhqd->hbqd", x, y)
        F.scaled_dot_product_attention(x, y, y); F.scaled_dot_product_attention(x, y, y[..., :3])
    """,
    (2, 4, 3, 4, 4): """
        F.conv3d(x, y); F.conv3d(x[:1], y[..., :2]); F.max_pool3d(x, 2); F.avg_pool3d(x, 2)
    """,
}


@pytest.mark.parametrize(
    ("shape", "expression"),
    [
        (shape, expression.strip())
        for shape, text in EXPRESSIONS.items()
        for expression in re.split("[;\n]", text.strip())
    ],
    ids=str,
)
def test_results_have_the_same_order_in_memory(shape, expression):
    first, second, *rest = range(len(shape))

    def program(torch):
        torch.manual_seed(0)
        names = {"torch": torch, "nn": torch.nn, "F": torch.nn.functional}
        names |= {"rnn": torch.nn.utils.rnn, "y": torch.rand(shape)}
        found = []
        for order in ([first, second, *rest], [first, *rest, second], [second, first, *rest]):
            x = stored_in(torch.rand(shape), order)
            results = eval(expression, {**names, "x": x})
            results = results if isinstance(results, tuple) else [results]
            found += [(result, order_of(result)) for result in results]
        return found

    assert_close(*both(program), tol=1e-4)


# Steps between loading channels-last images and convolving them.
PREPROCESSING = """
    x; x.double(); x.clone(); x / 255; 1 - x; x + x; x + y; y * x; x.relu(); (x > 0.5).float()
    x.contiguous(); x[1:]; torch.cat([x, x]); torch.cat([x] * 80); torch.randn_like(x)
    F.pad(x, (1, 1)); F.interpolate(x, 4); F.batch_norm(x, None, None, training=True)
    torch.from_numpy(x.numpy()); torch.tensor(x.numpy()); F.conv2d(y, x); F.conv2d(x, y)
    x.to(memory_format=torch.contiguous_format); y.to(memory_format=torch.channels_last)
    y.contiguous(memory_format=torch.channels_last)
"""


@pytest.mark.parametrize("shape", [(2, 1, 4, 5), (2, 3, 1, 1), (2, 3, 1, 5)], ids=str)
def test_images_of_one_channel_or_pixel_pass_their_format_to_a_convolution(shape):
    def program(torch):
        names = {"torch": torch, "F": torch.nn.functional, "y": torch.ones(shape)}
        names["x"] = torch.ones(shape[0], *shape[2:], shape[1]).permute(0, 3, 1, 2)
        formats = {}
        for expression in map(str.strip, re.split("[;\n]", PREPROCESSING.strip())):
            images = eval(expression, names)
            filters = torch.ones(3, images.shape[1], 3, 3, dtype=images.dtype)
            convolved = torch.nn.functional.conv2d(images, filters, padding=2)
            formats[expression] = images.is_contiguous(), convolved.is_contiguous()
        return formats

    ours, theirs = both(program)
    assert ours == theirs
