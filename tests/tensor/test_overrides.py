import copy
import inspect
import pickle
import sys

import pytest

import jtorch as torch
from jtorch import cat
from jtorch.nn import functional as F


class Tagged(torch.Tensor):
    pass


class Child(Tagged):
    pass


class Logged(torch.Tensor):
    calls = []

    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        cls.calls.append(func)
        return super().__torch_function__(func, types, args, kwargs)


class Diagonal:
    def __init__(self, value):
        self.value = value

    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        return args[0].value if func in (torch.mean, torch.exp) else NotImplemented


@pytest.fixture(autouse=True)
def _forget_overriders():
    yield
    Logged.calls.clear()


def test_results_keep_the_subclass():
    x, plain = Tagged([[1.0, 2.0]]), torch.ones(1, 2)
    results = [x + 1, plain * x, x[0], x.T, x.data, x.view(2), cat([plain, x]), x.double()]
    results += [F.linear(plain, weight=x), x.max(1).values, *x.unbind(1), *x, x.clone().add_(1)]
    results += [copy.deepcopy(x), pickle.loads(pickle.dumps(x))]
    assert [type(each) for each in results] == [Tagged] * len(results)
    assert (plain - x).tolist() == [[0, -1]]
    assert repr(x) == "Tagged([[1., 2.]])"


def test_the_most_derived_class_wins_and_unrelated_ones_refuse():
    assert type(Tagged([1.0]) + Child([1.0])) is Child
    with pytest.raises(TypeError, match=r"no implementation found for 'torch\.add'"):
        torch.add(Tagged([1.0]), Logged([1.0]))


def test_gradients_flow_through_a_subclass():
    leaf = Tagged([1.0, 2.0]).requires_grad_()
    layer = torch.nn.Linear(2, 1)
    hidden = leaf * 2
    hidden.retain_grad()
    layer(hidden.relu_()).sum().backward()
    assert leaf.grad.tolist() == (2 * layer.weight[0]).tolist()
    assert layer.weight.grad.tolist() == [[2, 4]]


def test_a_handler_sees_each_public_call_once():
    x = Logged([1.0, 2.0])
    Logged.calls.clear()
    F.softmax(torch.stack([x + 1]), 0).reshape(2)
    assert Logged.calls == [torch.Tensor.add, torch.stack, F.softmax, torch.Tensor.reshape]


def test_parameters_give_plain_tensors():
    assert type(torch.nn.Parameter(torch.ones(1)) * 2) is torch.Tensor


def test_a_type_that_is_no_tensor_can_take_over():
    class Fresh(Diagonal):
        pass

    assert torch.mean(Fresh(3)) == torch.exp(Fresh(3)) == 3
    with pytest.raises(TypeError, match="no implementation found"):
        torch.sin(Fresh(3))


def test_a_mode_sees_factories_too():
    class Doubling(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            return func(*args, **kwargs) * 2

    with Doubling():
        result = torch.ones(1) + 1
    assert (result + 1).item() == 7


def test_ordinary_tensors_pay_nothing_for_an_overrider():
    def functions_entered():
        entered = []
        sys.setprofile(lambda frame, *_: entered.append(frame.f_code.co_name))
        plain.view(1)
        sys.setprofile(None)
        return entered

    plain, signature = torch.ones(1), inspect.signature(torch.reshape)
    before = functions_entered() and functions_entered()
    tagged = Tagged([1.0]).cosh()
    assert functions_entered() == before
    assert inspect.signature(torch.reshape) == signature
    assert (type(tagged), (plain - 1).cosh().item()) == (Tagged, 1)


def test_torch_dispatch_is_refused_and_not_ignored():
    class Logging(torch.Tensor):
        @classmethod
        def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
            raise AssertionError

    with pytest.raises(NotImplementedError, match="__torch_dispatch__"):
        torch.ones(2).as_subclass(Logging) + 1


def test_another_type_takes_over_a_composite_function_the_first_time():
    class Duck:
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            return func, len(args), sorted(kwargs)

    assert torch.reshape(Duck(), shape=(1,)) == (torch.reshape, 1, ["shape"])
    assert torch.cat([Duck()], 0) == (torch.cat, 2, [])


def test_a_handler_can_tell_a_function_from_its_method():
    seen = []

    class Watching(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            seen.append(torch.overrides.resolve_name(func))
            return func(*args, **kwargs)

    x = torch.ones(2)
    with Watching():
        torch.sin(x), x.sin(), x + x
    assert seen == ["torch.sin", "torch.Tensor.sin", "torch.Tensor.add"]


def gaussian(x):
    return torch.distributions.Normal(x, 1.0)


FUSED = {
    "lstm": lambda x: torch.nn.LSTM(2, 2)(x)[0],
    "gru_cell": lambda x: torch.nn.GRUCell(2, 2)(x),
    "log_prob": lambda x: gaussian(0.0).log_prob(x),
    "divergence": lambda x: torch.distributions.kl_divergence(gaussian(x), gaussian(0.0)),
    "total_norm": lambda x: torch.nn.utils.get_total_norm([x]),
    "sparse_product": lambda x: torch.sparse.mm(torch.eye(2).to_sparse(), x),
}


@pytest.mark.parametrize("function", FUSED.values(), ids=FUSED)
def test_a_subclass_passes_through_features_that_have_an_op_of_their_own(function):
    assert type(function(torch.ones(2, 2).as_subclass(Tagged))) is Tagged
