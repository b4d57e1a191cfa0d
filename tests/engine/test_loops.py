"""Loops, which get compiled part-way: PyTorch's results, on every execution path."""

import copy
import math
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import jtorch as torch
from tests.helpers import (
    STEPS,
    TIMEOUT,
    close,
    descend,
    leaf,
    linear,
    linux_only,
    loader,
    normal,
    resident_mib,
)

pytestmark = pytest.mark.usefixtures("engine")


def test_adam_with_a_learning_rate_that_changes_every_step():
    w = leaf([1.0, -2.0])
    optimizer = torch.optim.Adam([w], lr=0.05)
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 0.95**step)
    expected, mean, square = np.array([1.0, -2.0]), 0, 0
    for step in range(1, STEPS + 1):
        descend(optimizer, (w * w).sum())
        scheduler.step()
        mean = 0.9 * mean + 0.1 * 2 * expected
        square = 0.999 * square + 0.001 * (2 * expected) ** 2
        scale = np.sqrt(square / (1 - 0.999**step)) + 1e-8
        expected = expected - 0.05 * 0.95 ** (step - 1) * mean / (1 - 0.9**step) / scale
    close(w, expected, tol=1e-4)


def test_scalar_that_is_constant_at_first():
    x = torch.tensor([-50.0, 3.0, 50.0])
    for step in range(2 * STEPS):
        limit = max(1, step - STEPS)
        y = (x * limit).clamp(-limit, 4 * limit)
        assert y.tolist() == [-limit, 3 * limit, 4 * limit]


def test_two_scalars_that_are_equal_at_first():
    x = torch.tensor([1.0, 2.0])
    for step in range(2 * STEPS):
        scale = step + 2.0
        shift = scale if step < STEPS else -scale
        assert (x * scale + shift).tolist() == [scale + shift, 2 * scale + shift]


def test_equal_scalars_of_different_types():
    x = torch.tensor([True, False])
    cases = [(1, torch.int64), (1.0, torch.float32), (True, torch.bool)]
    for scalar, dtype in [case for case in cases for _ in range(STEPS)]:
        y = x * scalar
        assert (y.dtype, y.tolist()) == (dtype, [1, 0])


def test_scalar_as_an_option_of_an_operator():
    x = torch.tensor([[-1.0, 1.0]])
    for step in range(2 * STEPS):
        option = 0.1 * (1 + step // 30)
        y = torch.nn.functional.layer_norm(x, (2,), eps=option)
        y = torch.nn.functional.leaky_relu(y, option)
        close(y, np.array([[-option, 1]]) / math.sqrt(1 + option))


def test_two_inputs_that_are_one_tensor_at_first():
    other = torch.tensor([10.0])
    for step in range(2 * STEPS):
        a = torch.tensor([float(step)])
        b = a if step < STEPS else other
        assert (a * 2 - b).item() == (step if step < STEPS else 2 * step - 10)


def test_branch_on_a_value():
    x, expected = torch.tensor(27), 27
    while expected != 1:
        x = x // 2 if x % 2 == 0 else 3 * x + 1
        expected = expected // 2 if expected % 2 == 0 else 3 * expected + 1
        assert x.item() == expected


def test_moving_slice_reads_and_writes():
    source, cache = torch.arange(STEPS + 1.0), torch.zeros(STEPS, 2)
    for step in range(STEPS):
        cache[step] = source[step : step + 2] * 2
    assert cache.tolist() == [[2 * step, 2 * step + 2] for step in range(STEPS)]


def test_switching_between_train_and_eval():
    norm, mean, variance = torch.nn.BatchNorm1d(3), np.zeros(3), np.ones(3)
    for step in range(2 * STEPS):
        batch = normal(8, 3, seed=step) + 2
        norm.train(step < STEPS or step % 4 == 0)
        y = norm(torch.tensor(batch))
        if norm.training:
            mean = 0.9 * mean + 0.1 * batch.mean(0)
            variance = 0.9 * variance + 0.1 * batch.var(0, ddof=1)
            close(y, (batch - batch.mean(0)) / np.sqrt(batch.var(0) + 1e-5), tol=1e-4)
        else:
            close(y, (batch - mean) / np.sqrt(variance + 1e-5), tol=1e-4)
    assert norm.num_batches_tracked.item() == STEPS + STEPS // 4


def test_numpy_buffer_is_refilled_after_each_step():
    buffer, total = np.zeros(4096, dtype=np.float32), torch.zeros(4096)
    for step in range(STEPS):
        buffer[:] = step
        total = total + torch.from_numpy(buffer) * 2
    buffer[:] = -1
    assert set(total.tolist()) == {STEPS * (STEPS - 1)}


def test_losses_and_gradients_kept_from_earlier_steps():
    w, losses, grads, clones = leaf([1.0]), [], [], []
    optimizer = torch.optim.SGD([w], lr=0.05)
    for _ in range(STEPS):
        clones.append(w.detach().clone())
        loss = (w * w).sum()
        descend(optimizer, loss)
        losses.append(loss.detach())
        grads.append(w.grad)
    path = 0.9 ** np.arange(STEPS)
    close(torch.cat(clones), path)
    close(torch.cat(grads), 2 * path)
    close(torch.stack(losses), path**2)


def test_state_dict_follows_training_but_its_deep_copy_does_not():
    layer = linear([[0.0, 0.0]])
    optimizer = torch.optim.SGD(layer.parameters(), lr=1.0)
    live, view = layer.state_dict(), layer.weight.detach()[0, 1:]
    for step in range(2 * STEPS):
        if step == STEPS:
            best = copy.deepcopy(layer.state_dict())
        descend(optimizer, layer(torch.tensor([-1.0, -2.0])).sum())
    assert best["weight"].tolist() == [[STEPS, 2 * STEPS]]
    assert live["weight"].tolist() == [[2 * STEPS, 4 * STEPS]]
    assert view.tolist() == [4 * STEPS]


def test_numpy_arrays_kept_from_earlier_steps():
    w, outputs = torch.zeros(1024, requires_grad=True), []
    optimizer = torch.optim.SGD([w], lr=1.0)
    shared = w.detach().numpy()
    for _ in range(STEPS):
        y = -w
        outputs.append(y.detach().numpy())
        descend(optimizer, y.sum())
    assert [array[-1] for array in outputs] == [-step for step in range(STEPS)]
    assert set(shared.tolist()) == {STEPS}


def test_same_arithmetic_in_place_and_then_out_of_place():
    x, one = torch.zeros(1024), torch.ones(1024)
    for step in range(STEPS):
        x += one
        assert x[0].item() == step + 1
    for _ in range(STEPS):
        assert (x + one)[0].item() == STEPS + 1
    assert set(x.tolist()) == {STEPS}


def test_gradient_accumulation():
    w, expected, pending = leaf([1.0, 2.0]), np.array([1.0, 2.0]), 0
    optimizer = torch.optim.SGD([w], lr=0.01)
    for step in range(3 * STEPS + 2):
        x = normal(2, seed=step)
        (w @ torch.tensor(x)).pow(2).backward()
        pending = pending + 2 * (expected @ x) * x
        if step % 3 == 2:
            optimizer.step()
            optimizer.zero_grad()
            expected, pending = expected - 0.01 * pending, 0
    close(w, expected, tol=1e-4)
    close(w.grad, pending, tol=1e-4)


def test_exception_in_the_middle_of_a_step():
    started, finished, failures = torch.zeros(()), torch.zeros(()), 0
    for step in range(2 * STEPS):
        try:
            started += 1
            finished += (torch.ones(3) @ torch.ones(4 if step in (50, 61) else 3)) / 3
        except RuntimeError:
            failures += 1
    assert (started.item(), finished.item(), failures) == (2 * STEPS, 2 * STEPS - 2, 2)


def test_bad_index_after_many_good_ones():
    table = torch.nn.Embedding.from_pretrained(torch.arange(float(STEPS)).view(-1, 1))
    for step in range(STEPS):
        assert table(torch.tensor([step])).item() == step
    with pytest.raises(IndexError):
        table(torch.tensor([STEPS]))
    assert table(torch.tensor([5])).item() == 5


def test_threads_train_separate_models():
    def train(target):
        w = leaf([0.0])
        optimizer = torch.optim.SGD([w], lr=0.05)
        for _ in range(STEPS):
            descend(optimizer, (w - target).pow(2).sum())
            time.sleep(0.001)
        return w

    with ThreadPoolExecutor(3) as pool, torch.no_grad():  # no_grad is per thread.
        results = list(pool.map(train, [1.0, 2.0, 3.0], timeout=TIMEOUT))
    close(torch.cat(results), np.array([1, 2, 3]) * (1 - 0.9**STEPS))


def test_changing_batch_size():
    layer, expected = linear([[1.0, -1.0]]), np.array([1.0, -1.0])
    optimizer = torch.optim.SGD(layer.parameters(), lr=0.01)
    for step, size in enumerate([8] * STEPS + [3, 8, 8, 1, 8, 2, 8, 8, 3]):
        x = normal(size, 2, seed=step)
        descend(optimizer, layer(torch.tensor(x)).pow(2).mean())
        expected = expected - 0.01 * 2 * x.T @ (x @ expected) / size
    close(layer.weight[0], expected, tol=1e-4)


def test_metrics_over_epochs_with_a_short_last_batch():
    features, labels = normal(22, 3), np.arange(22) % 3
    data = torch.utils.data.TensorDataset(torch.tensor(features), torch.tensor(labels))
    correct = 0
    for _ in range(10):
        for x, y in loader(data, batch_size=5, shuffle=True):
            correct += (x.argmax(1) == y).sum()
    assert correct.dtype == torch.int64
    assert correct.item() == 10 * (features.argmax(1) == labels).sum()


def test_hook_added_and_removed_in_the_middle_of_a_run():
    layer, outputs = linear([[2.0]]), []
    for step in range(2 * STEPS):
        if step == 50:
            handle = layer.register_forward_hook(lambda module, args, output: -output)
        if step == 60:
            handle.remove()
        outputs.append(layer(torch.ones(1)).item())
    assert outputs == [2] * 50 + [-2] * 10 + [2] * 20


def test_dropout_draws_a_fresh_mask_each_step():
    torch.manual_seed(0)
    x, masks = torch.ones(256, requires_grad=True), set()
    for _ in range(STEPS):
        x.grad = None
        y = torch.nn.functional.dropout(x, 0.5)
        y.sum().backward()
        assert x.grad.tolist() == y.tolist()
        masks.add(tuple(y.tolist()))
    assert len(masks) == STEPS
    assert 0.9 < np.mean(list(masks)) < 1.1


def test_fusing_does_not_hide_overflow_or_rounding():
    for step in range(STEPS):
        x = torch.tensor([100.0 + step])
        overflowed, rounded = x.exp().log(), (x / 128 + 2.0**30) - 2.0**30
        assert (overflowed.item(), rounded.item()) == (math.inf, 0)


def test_long_chain_that_is_read_only_at_the_end():
    x = torch.zeros(4)
    for _ in range(10_000):
        x = x + 1
    assert x.tolist() == [10_000] * 4


@linux_only
def test_memory_is_bounded_when_no_value_is_read():
    size = 2**18  # One MiB a step.
    total = torch.zeros(size)
    assert total.sum().item() == 0
    start = resident_mib()
    for step in range(1500):
        total += torch.tensor(np.full(size, step % 2, dtype=np.float32))
        assert resident_mib() - start < 600
    assert total[-1].item() == 750


def test_gradients_are_right_once_a_loop_of_tiny_ops_skips_the_queue():
    weight = torch.tensor([0.3, -0.2, 0.1], requires_grad=True)

    def episode(length):
        weight.grad, total = None, 0
        for step in range(length):
            total = total + (weight * (step + 1)).sum()
            total.item()
        total.backward()
        return weight.grad.tolist()

    episode(300), episode(301)
    assert episode(200) == [200 * 201 / 2] * 3


def test_blocks_of_a_gradient_that_is_not_contiguous_reach_their_pieces():
    pieces = [torch.ones(2, width, 3, requires_grad=True) for width in (1, 2, 3) * 4]
    weights = torch.arange(2.0 * 24 * 3).reshape(3, 24, 2)
    (torch.cat(pieces, 1).permute(2, 1, 0) * weights).sum().backward()
    found = torch.cat([each.grad for each in pieces], 1)
    assert torch.equal(found, weights.permute(2, 1, 0))
