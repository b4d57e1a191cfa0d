"""What `vmap` promises beyond agreeing with PyTorch."""

import threading

import pytest

import jtorch
import jtorch.nn.functional as F
from jtorch import vmap


def test_changed_numbers_and_closed_over_tensors_are_seen_without_a_new_trace():
    weight, x = jtorch.ones(2), jtorch.ones(3, 2)

    def run(scale):
        weight.add_(1)
        return vmap(lambda row: row @ weight * scale)(x)[0].item()

    assert run(1.0) == 4
    with jtorch.engine.report() as report:
        assert (run(2.0), run(3.0)) == (12, 24)
    assert not report.total.counts["trace"]


@pytest.mark.parametrize("draw", [F.dropout, jtorch.rand_like, jtorch.bernoulli])
@pytest.mark.parametrize("outer", ["same", "different"])
@pytest.mark.parametrize("inner", ["same", "different"])
def test_each_level_chooses_its_randomness(draw, outer, inner):
    mapped = vmap(vmap(draw, randomness=inner), randomness=outer)
    drawn, again = (mapped(jtorch.full((2, 2, 64), 0.5)) for _ in range(2))
    assert jtorch.equal(drawn[0], drawn[1]) == (outer == "same")
    assert jtorch.equal(drawn[:, 0], drawn[:, 1]) == (inner == "same")
    assert not jtorch.equal(drawn, again)


def test_a_refused_write_leaves_the_statistics_as_they_were():
    norm = jtorch.nn.BatchNorm1d(2)
    with pytest.raises(RuntimeError, match="not batched"):
        vmap(norm)(jtorch.ones(3, 4, 2))
    assert norm.running_mean.tolist() == [0, 0]
    jtorch.func.replace_all_batch_norm_modules_(norm)
    assert not vmap(norm)(jtorch.ones(3, 4, 2)).any()


def test_an_escaped_slice_cannot_be_used():
    escaped = []
    vmap(lambda x: escaped.append(x) or x)(jtorch.ones(2))
    with pytest.raises(RuntimeError, match="escaped"):
        (escaped[0] + 1).item()


def test_slices_move_between_devices_and_gradients_come_back():
    x, weight = jtorch.ones(2, 3, requires_grad=True), jtorch.full((3,), 2.0, device="cuda:1")
    there, here = vmap(lambda row: (row.to("cuda:1") * weight, row + 1))(x)
    (there.sum().cpu() + here.sum()).backward()
    assert (str(there.device), str(here.device), x.grad[0].tolist()) == ("cuda:1", "cpu", [3] * 3)


def test_another_thread_computes_while_a_function_is_mapped():
    seen = []

    def function(x):
        thread = threading.Thread(target=lambda: seen.append((jtorch.rand(2) < 2).sum().item()))
        thread.start()
        thread.join()
        return x * 2

    assert (vmap(function)(jtorch.ones(1)).item(), seen) == (2, [2])


def test_a_failed_factorisation_in_one_slice_is_reported():
    with pytest.raises(jtorch.linalg.LinAlgError):
        vmap(jtorch.linalg.inv)(jtorch.stack([jtorch.eye(2), jtorch.zeros(2, 2)]))


def test_printing_a_slice_shows_its_shape():
    shown = []
    vmap(lambda x: shown.append(repr(x)) or x)(jtorch.ones(2, 3))
    assert "size=(3,)" in shown[0]


def test_mapped_indices_are_checked_against_each_table():
    indices, pick = jtorch.tensor([[0], [2]]), jtorch.vmap(jtorch.index_select, (None, None, 0))
    assert pick(jtorch.arange(3.0), 0, indices).tolist() == [[0], [2]]
    with pytest.raises(IndexError):
        pick(jtorch.arange(2.0), 0, indices)
