import pytest

from tests.helpers import assert_close, both


@pytest.mark.parametrize("name", ["gru", "lstm", "rnn_tanh"])
def test_recurrent_layers_are_also_functions_of_their_weights(name):
    def program(torch):
        torch.manual_seed(0)
        layer = getattr(torch.nn, name.partition("_")[0].upper())(2, 3, bidirectional=True)
        x, weights = torch.randn(4, 1, 2), list(layer.parameters())

        def state(*shape):
            return [torch.ones(shape)] * 2 if name == "lstm" else torch.ones(shape)

        whole = getattr(torch, name)(x, state(2, 1, 3), weights, True, 1, 0.0, False, True, False)
        return whole, getattr(torch, f"{name}_cell")(x[0], state(1, 3), *weights[:4])

    assert_close(*both(program))


def test_statistics_are_updated_without_normalising():
    def program(torch):
        running = torch.zeros(2), torch.ones(2)
        return torch.batch_norm_update_stats(torch.arange(6.0).view(3, 2), *running, 0.5), running

    assert_close(*both(program))


@pytest.mark.parametrize("size", [3, 4])
def test_cross_map_normalisation(size):
    assert_close(*both(lambda t: t.nn.CrossMapLRN2d(size, 1.0)(t.arange(8.0).view(1, 4, 2, 1))))


def test_parametrizations_move_to_another_module():
    def program(torch):
        torch.manual_seed(0)
        source = torch.nn.utils.parametrizations.weight_norm(torch.nn.Linear(2, 2))
        move = torch.nn.utils.parametrize.transfer_parametrizations_and_params
        return move(source, torch.nn.Linear(2, 2)).state_dict()

    assert_close(*both(program))


def test_a_class_can_be_both_a_distribution_and_a_module():
    def program(torch):
        class Prior(torch.distributions.Normal, torch.nn.Module):
            def __init__(self):
                torch.nn.Module.__init__(self)
                super().__init__(0.0, 2.0)
                self.register_buffer("shift", torch.ones(1))

        return Prior().state_dict(), Prior().log_prob(torch.ones(1))

    assert_close(*both(program))


def test_a_divergence_can_be_registered_for_a_mixin():
    def program(torch):
        mixin = type("Mixin", (), {})
        mixed = type("Mixed", (mixin, torch.distributions.Distribution), {"arg_constraints": {}})
        torch.distributions.register_kl(mixin, mixin)(lambda p, q: torch.tensor(7.0))
        return torch.distributions.kl_divergence(mixed(), mixed())

    assert_close(*both(program))
