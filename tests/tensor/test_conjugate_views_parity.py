"""The conjugate of a complex tensor is a view of it."""

import copy
import io

import pytest

import jtorch
from tests.helpers import assert_close, both


def matrix(torch):
    return torch.complex(torch.arange(6.0), torch.arange(6.0).flip(0) - 2).view(2, 3)


@pytest.mark.parametrize("view", ["conj()", "mH", "conj()[1]", "conj().imag", "conj().conj()"])
def test_writes_pass_both_ways(view):
    def program(torch):
        base = matrix(torch)
        shown = eval(f"base[:, 1:].{view}")
        shown.mul_(2)[0] = 7
        after_first = base.clone()
        base.add_(1j)
        return after_first, shown, shown.is_conj()

    assert_close(*both(program))


@pytest.mark.parametrize("written", ["base", "shown"])
def test_a_write_to_either_side_enters_the_history_of_both(written):
    def program(torch):
        leaf = matrix(torch).requires_grad_()
        base = leaf * 2
        shown = base.conj()
        {"base": base, "shown": shown}[written][0].mul_(leaf[1])
        (base * shown.flip(1) * (1 + 2j)).real.sum().backward()
        return base, leaf.grad

    assert_close(*both(program))


def test_resolved_and_physical_conjugates_are_copies():
    def program(torch):
        base = matrix(torch)
        base.conj().resolve_conj().zero_()
        base.conj_physical().zero_()
        copy.deepcopy(base.conj()).zero_()
        return base

    assert_close(*both(program))


def test_a_conjugate_view_is_saved_with_its_values():
    file, shown = io.BytesIO(), matrix(jtorch).mH
    jtorch.save(shown, file)
    file.seek(0)
    assert jtorch.load(file).tolist() == shown.numpy(force=True).tolist() == shown.tolist()
