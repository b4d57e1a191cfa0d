"""Padded programs give what exact shapes give, whatever their padding holds."""

import random

import numpy as np
import pytest

import jtorch as torch
from jtorch._engine.padding import masking
from jtorch._engine.xla_backend import resizing
from jtorch.nn import functional as F

WIDTH = 6
LSTM = torch.nn.LSTM(WIDTH, WIDTH // 2, batch_first=True, bidirectional=True).requires_grad_(False)


@pytest.fixture(autouse=True)
def _nan_in_all_padding(monkeypatch):
    monkeypatch.setattr(masking, "poisons", True)
    monkeypatch.setattr(resizing, "float_filler", np.nan)


def written(x, w):
    y = x.clone()
    y[:, 1:, :2] = x[:, :-1, 2:4]
    y[:, -1] += 1
    return y


def scattered(x, w):
    index = torch.arange(x.shape[1], device=x.device) // 2
    return torch.zeros_like(x).index_add(1, index, x)


def attended(x, w):
    heads = x.view(*x.shape[:2], 2, 3).transpose(1, 2)
    mixed = F.scaled_dot_product_attention(heads, heads, heads, is_causal=True, dropout_p=0.2)
    return mixed.transpose(1, 2).reshape(x.shape)


def convolved(x, w):
    y = F.conv1d(x.transpose(1, 2), w[:, :, None].repeat(1, 1, 3), padding=2, stride=2)
    return F.max_pool1d(y, 2, 1, 1).transpose(1, 2)


def classified(x, w):
    target = torch.arange(x.shape[0] * x.shape[1], device=x.device) % WIDTH
    return x * F.cross_entropy(x.reshape(-1, WIDTH), target, ignore_index=1)


def recurred(x, w):
    return LSTM.to(x.device)(x)[0] @ w


def resized(x, w):
    images = x.mT[:, None]
    small = F.interpolate(images, scale_factor=(1, 0.6), mode="bilinear", antialias=False)
    return F.interpolate(F.interpolate(small, scale_factor=(1, 2)), images.shape[2:])[:, 0].mT


def pooled(x, w):
    y = F.avg_pool1d(F.max_pool1d(x.mT, 3, 2, ceil_mode=True), 3, 1, 1, count_include_pad=False)
    return torch.cat([y, F.adaptive_avg_pool1d(x.mT, 4), F.adaptive_avg_pool1d(x.mT, 1)], 2).mT


# Each takes a (batch, length, WIDTH) tensor and a square weight, and gives such a tensor.
STEPS = {
    "linear": lambda x, w: F.linear(x, w, w[0]).tanh(),
    "rows": lambda x, w: (x.reshape(-1, WIDTH) @ w).view(x.shape),
    "softmax": lambda x, w: x.softmax(1) + x.log_softmax(0),
    "moments": lambda x, w: (x - x.mean(1, keepdim=True)) / (x.var((0, 1)) + 1),
    "extremes": lambda x, w: x * x.amax() - x.min(1, keepdim=True).values,
    "scores": lambda x, w: (x @ x.mT).tril().sigmoid() @ x,
    "norms": lambda x, w: F.batch_norm(F.layer_norm(x, [WIDTH]).mT, None, None, training=True).mT,
    "grown": lambda x, w: torch.cat([x, x[:, -1:] * 2], 1),
    "doubled": lambda x, w: torch.cat([x[:, 1:], x], 1),
    "flipped": lambda x, w: x.flip(1).cumsum(1).roll(1, 1) / 4,
    "sorted": lambda x, w: x.sort(1, descending=True).values + x.topk(2, 1).values[:, 1:],
    "padded": lambda x, w: F.pad(x, (0, 0, 2, 1), value=0.5),
    "gathered": lambda x, w: x.gather(1, x.argmax(1, keepdim=True).expand(x.shape)) * x,
    "indexed": lambda x, w: x[:, -1 - torch.arange(x.shape[1], device=x.device) // 3],
    "dropout": lambda x, w: F.dropout(x, 0.3),
    "swapped": lambda x, w: x.transpose(0, 1).contiguous().view(x.shape),
    "halves": lambda x, w: torch.cat(x.chunk(2, -1)[::-1], -1),
    "repeated": lambda x, w: x.repeat(1, 2, 1) + x[:1, :1].expand(-1, 2 * x.shape[1], -1),
    "flat": lambda x, w: x * x.flatten()[3:9],
    **{f.__name__: f for f in (resized, pooled)},
    **{f.__name__: f for f in (written, scattered, attended, convolved, classified, recurred)},
}


def run(program, shape, device):
    torch.manual_seed(0)
    x = torch.randn(*shape, WIDTH).to(device).requires_grad_()
    w = (torch.randn(WIDTH, WIDTH) / 3).to(device).requires_grad_()
    y = program(x, w)
    ((3 * y / y.detach().abs().max()).sin().sum() + w.sum()).backward()
    return [each.detach().cpu().numpy() for each in (y, x.grad, w.grad)]


def check(names, shapes, device="cpu"):
    def program(x, w):
        for name in names:
            x = STEPS[name](x, w)
        return x

    compiled, padded_runs = torch.compile(program), 0
    for shape in shapes:
        with torch.engine.mode("host"):
            expected = run(program, shape, device)
        with torch.engine.report() as report:
            found = run(compiled, shape, device)
        padded_runs += any(k.is_padded for each in report.programs for k in each.graph.kernels)
        for ours, theirs in zip(found, expected):
            assert np.isfinite(theirs).all()
            tolerance = 1e-4 * abs(theirs).max()
            np.testing.assert_allclose(ours, theirs, atol=tolerance, err_msg=f"{names}")
    return padded_runs


@pytest.mark.parametrize("name", STEPS)
def test_each_step(name):
    assert check([name], [(3, 13), (5, 15), (7, 14), (4, 16), (2, 9)]) >= 3


@pytest.mark.parametrize("seed", range(4))
def test_random_programs(seed):
    rng = random.Random(seed)
    shapes = [(rng.randint(2, 8), rng.randint(9, 16)) for _ in range(5)]
    assert check(rng.sample(sorted(STEPS), 3), shapes, "cuda" if seed < 1 else "cpu")


def compiles(action, sizes):
    with torch.engine.report() as report:
        for size in sizes:
            action(size)
    return report.total.counts["compile"]


def test_lengths_up_to_4096_need_few_programs():
    def total(length):
        assert (torch.ones(length, 3).cuda() * 2).sum().item() == 6 * length

    assert compiles(total, range(1, 4097, 7)) <= 25


@pytest.mark.parametrize("is_marked", [False, True])
def test_a_padded_program_can_be_asked_for_at_once(is_marked):
    weight = torch.ones(50, 1000)
    activation = torch.abs if is_marked else torch.relu  # So that the cases share no program.
    function = torch.compile(
        lambda x: activation(x @ weight).sum(), dynamic=None if is_marked else True
    )

    def call(length):
        x = torch.tensor(np.ones((length, 50), "float32"))
        if is_marked:
            torch.compiler.mark_dynamic(x, 0)
        assert function(x).item() == length * weight.numel()

    assert (compiles(call, [61]), compiles(call, [59, 47])) == (1, 0)


def test_a_generated_token_is_one_program_on_a_gpu():
    words, places = torch.randn(30, 20).cuda(), torch.randn(40, 20).cuda()

    def generate(count):
        token, cache = torch.tensor([1]).cuda(), torch.zeros(9, 20).cuda()
        for place in range(count):
            x = F.embedding(token, words) + F.embedding(torch.tensor([place]).cuda(), places)
            cache = torch.cat([cache, x])
            token = ((x @ cache.T).softmax(-1) @ cache @ words.T).argmax(-1)
            assert (token < 30).item()

    generate(7)
    generate(7)
    with torch.engine.report() as report:
        generate(7)
    counts = report.total.counts
    assert (counts["flush"], counts["compile"]) == (7, 0)
    assert counts["fused"] >= 6  # The first token has a graph of its own, which is rare.


def test_the_least_elements_are_never_padding_even_beside_nans():
    for length in (20, 21, 22, 23):
        x = torch.arange(float(length)).masked_fill(torch.arange(length) > 1, torch.nan).cuda()
        assert (x * 2).topk(4, largest=False).indices.max().item() < length


def test_a_whole_training_step_can_be_compiled_for_changing_shapes():
    model = torch.nn.Sequential(torch.nn.Conv1d(3, 4, 3), torch.nn.AdaptiveAvgPool1d(1))
    optimizer = torch.optim.SGD(model.parameters(), 0.1)

    @torch.compile(dynamic=True)
    def step(length):
        optimizer.zero_grad()
        model(torch.randn(5, 3, length)).sum().backward()
        optimizer.step()

    compiles(step, [29, 27, 31])
    assert compiles(step, [26, 28, 30]) == 0
