"""Names that PyTorch keeps for old scripts."""

import importlib

import pytest

from tests.helpers import assert_close, both

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")


@pytest.mark.parametrize("bounds", [(1, 4), (0, 1, 0.1), (5, 0.5, -2), (2, 2)])
def test_range_includes_its_end(bounds):
    assert_close(*both(lambda torch: torch.range(*bounds)))


def test_the_gradients_of_a_convolution_can_be_differentiated():
    def program(torch):
        torch.manual_seed(0)
        x, w, grad = torch.rand(2, 4, 6, 7), torch.rand(6, 2, 3, 3), torch.rand(2, 6, 3, 4)
        of_input = torch.nn.grad.conv2d_input(x.shape, w.requires_grad_(), grad, 2, 1, groups=2)
        of_weight = torch.nn.grad.conv2d_weight(x, w.shape, grad, 2, 1, groups=2)
        of_input.square().sum().backward()
        return of_input, of_weight, of_weight.requires_grad, w.grad

    assert_close(*both(program))


def test_sdp_kernel_sets_the_flags_for_a_block():
    def program(torch):
        flags = torch.backends.cuda
        with flags.sdp_kernel(enable_flash=False):
            inside = flags.flash_sdp_enabled(), flags.math_sdp_enabled()
        return inside, flags.flash_sdp_enabled()

    assert_close(*both(program))


def test_a_stateless_call_uses_the_tensors_given():
    def program(torch):
        call = importlib.import_module(f"{torch.__name__}.nn.utils.stateless").functional_call
        return call(torch.nn.Linear(2, 2, False), {"weight": 3 * torch.eye(2)}, torch.ones(2))

    assert_close(*both(program))
