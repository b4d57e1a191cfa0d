"""Memory, writes into large tensors, interrupts and errors."""

import gc
import linecache
import random
import signal
import sys
import threading
import traceback
import tracemalloc

import pytest

import jtorch as torch
from jtorch._engine.platform import malloc
from tests.helpers import linux_only, resident_mib


def peak_mib(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


def make_step():
    model = torch.nn.Sequential(torch.nn.Linear(8, 64), torch.nn.ReLU(), torch.nn.Linear(64, 4))
    optimizer = torch.optim.Adam(model.parameters())

    def step():
        optimizer.zero_grad()
        loss = model(torch.randn(64, 8)).square().mean()
        loss.backward()
        optimizer.step()
        return loss.item()

    return model, step


@linux_only
def test_memory_is_flat_over_ten_thousand_steps():
    _, step = make_step()
    for _ in range(2000):
        step()
    objects, resident = len(gc.get_objects()), resident_mib()
    for _ in range(10_000):
        step()
    assert len(gc.get_objects()) - objects < 1000
    assert resident_mib() - resident < 10


@pytest.mark.parametrize("dtype", [torch.float32, torch.bool])
def test_a_write_through_a_view_of_another_dtype_copies_nothing(dtype):
    buffer = torch.zeros(16_000_001, dtype=torch.uint8)

    def fill():
        for start in range(0, 640, 64):
            buffer[start : start + 8].view(dtype).fill_(1)

    with torch.engine.mode("host"):
        buffer[0] = 0
        torch.engine.flush()
        assert peak_mib(fill) < 4
    assert buffer[576:584].view(dtype).eq(1).all() and not buffer[584:].any()


def test_a_long_signal_is_convolved_without_copying_all_its_windows():
    signal = torch.ones(1, 4, 100_000, requires_grad=True)
    taps = torch.ones(4, 4, 129, requires_grad=True)

    def train():
        torch.nn.functional.conv1d(signal, taps).sum().backward()
        assert (taps.grad == 100_000 - 128).all() and signal.grad.max() == 4 * 129

    with torch.engine.mode("host"):
        assert peak_mib(train) < 30  # The windows would take 200.


def test_distinct_shapes_leave_memory_bounded():
    def objects_after(sizes):
        for size in sizes:
            (torch.ones(size // 100 + 2, size % 100 + 2, requires_grad=True) * 2).sum().item()
        return len(gc.get_objects())

    warm = objects_after(range(5000))
    assert objects_after(range(5000, 30_000)) - warm < 400_000


@pytest.mark.parametrize(
    "row", [lambda i: i, lambda i: torch.tensor([i]), lambda i: slice(i, i + 2)]
)
def test_writing_a_row_does_not_copy_the_tensor(row):
    def fill(rows=range(50)):
        for index in rows:
            table[row(index)] = table[index + 1] + 1
            assert table[index, 0].item() == 1

    with torch.engine.mode("host"):
        table = torch.zeros(10_000, 1000)
        torch.engine.flush()
        assert peak_mib(fill) < 10


@pytest.mark.parametrize("mode", ["op", "fused"])
def test_xla_writes_a_row_in_place(mode):
    with torch.engine.mode(mode):
        table, addresses = torch.ones(1000, 1000) * 2, set()
        for index in range(6):
            table[index] = 0
            torch.engine.flush()
            addresses.add(table._read().array.unsafe_buffer_pointer())
        assert len(addresses) == 1
        assert table[:, 0].sum().item() == 2 * 994


def test_an_exported_jax_array_survives_training():
    with torch.engine.mode("fused"):
        model, step = make_step()
        step()
        exported, before = torch.to_jax(model[0].weight.detach()), model[0].weight.tolist()
        step(), step()
        assert exported.tolist() == before != model[0].weight.tolist()


@pytest.mark.parametrize("mode", ["host", "fused"])
def test_ctrl_c_at_any_line_leaves_every_tensor_usable(mode):
    def interrupt_later(frame, event, argument):
        nonlocal lines
        if not frame.f_globals.get("__name__", "").startswith("jtorch"):
            return None
        # Python handles no signal between the end of a `with` block and the release of its lock.
        if linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip() == "with lock:":
            return interrupt_later
        lines -= 1
        if lines == 0:
            signal.raise_signal(signal.SIGINT)
        return interrupt_later

    def step():
        state[1:].add_(1)
        state[0] = state[1:].max()
        total.add_(state.mean())
        torch.engine.flush()

    state, total, interrupts = torch.zeros(20_000), torch.zeros(()), 0
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with torch.engine.mode(mode):
            step(), step()
            for lines in random.Random(0).sample(range(1, 900), 150):  # noqa: B007
                try:
                    sys.settrace(interrupt_later)
                    step()
                except KeyboardInterrupt:
                    interrupts += 1
                finally:
                    sys.settrace(None)
                values = state.tolist()
                assert len(set(values[1:])) == 1 and values[0] <= values[1]
                assert total.item() > 0
    finally:
        signal.signal(signal.SIGINT, handler)
    assert interrupts > 50
    other_thread = threading.Thread(target=step, daemon=True)
    other_thread.start()
    other_thread.join(60)
    assert not other_thread.is_alive()


@pytest.mark.parametrize(
    ("mistake", "error", "values"),
    [
        (lambda x: x + torch.ones(5), RuntimeError, r"\(3\).*\(5\)"),
        (lambda x: x @ x, RuntimeError, "2x3"),
        (lambda x: x @ x.T.double(), RuntimeError, "Float.*Double"),
        (lambda x: x + x.cuda(), RuntimeError, "cuda:0"),
        (lambda x: x[torch.tensor([7])], IndexError, "7.*size 2"),
        (lambda x: x.sum(4), IndexError, "got 4"),
        (lambda x: torch.sin("x"), TypeError, "str"),
    ],
)
def test_a_mistake_raises_at_the_call_with_no_jax_traceback(mistake, error, values):
    with pytest.raises(error, match=values) as caught:
        mistake(torch.ones(2, 3))
    shown = "".join(traceback.format_exception(caught.value))
    assert "jax" not in shown.replace("no_jax", "").lower()


@pytest.mark.parametrize(("most", "expected"), [(2**30, 64), (32 << 20, 32), (2**19, None)])
def test_malloc_is_tuned_only_as_far_as_glibc_allows(most, expected):
    settings, allocator = {}, malloc._Allocator()

    def mallopt(name, value):
        is_allowed = name != malloc._M_MMAP_THRESHOLD or value <= most
        settings.update({name: value >> 20} if is_allowed else {})
        return is_allowed

    allocator.mallopt = mallopt
    allocator.keep(0)
    assert settings.get(malloc._M_MMAP_THRESHOLD) == expected
    assert (malloc._M_TRIM_THRESHOLD in settings) == bool(expected)
