import collections
import functools
import hashlib
import operator

import pytest

import jtorch as torch
from jtorch.utils import _pytree as pytree


@pytest.mark.parametrize("name", ["onnx", "quantization", "jit.load", "hub.load", "ops.fbgemm.add"])
def test_a_name_that_is_left_out_says_so(name):
    with pytest.raises(AttributeError, match=f"jtorch lacks torch.{name}: "):
        operator.attrgetter(name)(torch)


def test_names_for_other_packages_imports_need_the_alias():
    assert not hasattr(torch.cuda, "CUDAGraph")
    assert not hasattr(torch, "_C")


def test_advice_for_a_compiler_passes_through():
    import jtorch._inductor.config

    jtorch._inductor.config.coordinate_descent_tuning = True
    layer = torch.nn.ReLU()
    assert torch.jit.script(layer) is torch.jit.trace(layer, torch.ones(1)) is layer
    assert torch.jit.ignore(drop=True)(len) is torch.compiler.allow_in_graph(len) is len
    with torch.profiler.record_function("step"):
        assert not torch.jit.is_scripting()


def test_jit_isinstance_looks_inside_containers():
    assert torch.jit.isinstance({"a": [1]}, dict[str, list[int]] | None)
    assert not torch.jit.isinstance((1, 2), tuple[int, str])


def test_checks_raise_their_messages():
    torch._check(True, lambda: 1 / 0)
    with pytest.raises(ValueError, match="too few"):
        torch._check_value(False, lambda: "too few")
    with pytest.raises(RuntimeError, match="negative"):
        torch._check_tensor_all(torch.tensor([1, -1]) > 0, lambda: "negative")


def test_a_custom_op_uses_its_own_gradient_and_its_fake():
    @torch.library.custom_op("tests::scale", mutates_args=())
    def scale(x, factor=3.0):
        return torch.from_numpy(x.detach().numpy() * factor)

    x = torch.ones(2, requires_grad=True)
    with pytest.raises(RuntimeError, match="no autograd formula"):
        scale(x).sum().backward()
    torch.library.register_autograd(
        "tests::scale",
        lambda ctx, grad: (grad * ctx.factor, None),
        setup_context=lambda ctx, inputs, output: setattr(ctx, "factor", inputs[1]),
    )
    scale.register_fake(lambda x, factor: torch.empty_like(x))
    torch.ops.tests.scale(x, factor=5.0).sum().backward()
    assert x.grad.tolist() == [5, 5]
    assert scale(torch.ones(4, device="meta")).shape == (4,)


def test_swapped_tensors_exchange_class_values_and_gradients():
    first, second = torch.nn.Parameter(torch.ones(2)), torch.zeros(3)
    torch.utils.swap_tensors(first, second)
    second.sum().backward()
    assert (type(first), first.tolist(), second.grad.tolist()) == (torch.Tensor, [0] * 3, [1, 1])


def test_pytrees_keep_their_containers_and_order():
    point = collections.namedtuple("point", "x y")
    tree = {"b": [1, (2, None)], "a": point(3, collections.OrderedDict(z=4))}
    leaves, spec = pytree.tree_flatten(tree)
    assert leaves == [1, 2, None, 3, 4]
    assert repr(pytree.tree_unflatten(leaves, spec)) == repr(tree)
    assert pytree.tree_map_only(int, operator.neg, tree)["a"].y == {"z": -4}
    assert pytree.keystr(pytree.tree_leaves_with_path(tree)[-1][0]) == "['a'].y['z']"
    assert pytree.tree_map(operator.sub, {"a": 5, "b": 7}, {"b": 1, "a": 2}) == {"a": 3, "b": 6}
    with pytest.raises(ValueError, match="mismatch"):
        pytree.tree_map(operator.add, [1, 2], [1])


def test_a_download_is_checked_and_then_cached(tmp_path):
    torch.save({"w": torch.arange(3)}, tmp_path / "w.pt")
    digest = hashlib.sha256((tmp_path / "w.pt").read_bytes()).hexdigest()
    source = (tmp_path / "w.pt").rename(tmp_path / f"w-{digest[:8]}.pt")
    options = {"model_dir": tmp_path / "cache", "check_hash": True}
    with pytest.raises(RuntimeError, match="invalid hash value"):
        torch.hub.load_state_dict_from_url(source.as_uri(), file_name="w-00000000.pt", **options)
    assert not list((tmp_path / "cache").iterdir())
    for _ in range(2):
        loaded = torch.hub.load_state_dict_from_url(source.as_uri(), **options)
        assert loaded["w"].tolist() == [0, 1, 2]
        source.unlink(missing_ok=True)


def test_the_deterministic_debug_mode_is_the_deterministic_flag():
    for name, level in {"warn": 1, "error": 2, "default": 0}.items():
        torch.set_deterministic_debug_mode(name)
        assert torch.get_deterministic_debug_mode() == level
        assert torch.are_deterministic_algorithms_enabled() == (level > 0)


def test_the_random_state_of_a_tensors_gpu_can_be_restored():
    x = torch.ones(3, device="cuda:1")
    saved = torch.utils.checkpoint.get_device_states(torch.ones(1), [x])
    first = torch.rand_like(x)
    torch.utils.checkpoint.set_device_states(*saved)
    assert saved[0] == [1]
    assert torch.equal(torch.rand_like(x), first)


def test_a_custom_op_that_writes_must_say_where_and_has_no_gradient():
    def bump(x):
        x.add_(1)

    define = functools.partial(torch.library.custom_op, "tests::bump", bump)
    with pytest.raises(ValueError, match="mutates_args"):
        define(mutates_args=["y"])
    with pytest.raises(ValueError, match="schema"):
        define(mutates_args=["x"], schema="(Tensor x) -> ()")
    with pytest.raises(RuntimeError, match="non-functional"):
        define(mutates_args=["x"], schema="(Tensor(a!) x) -> ()").register_autograd(print)


def test_aten_operators_are_keys_and_call_the_public_functions():
    aten, x = torch.ops.aten, torch.arange(4.0)
    assert {aten.add.Tensor: 1}[torch.ops.aten.add.Tensor] == 1
    assert aten.add.Tensor(x, x, alpha=2).tolist() == [0, 3, 6, 9]
    assert aten.slice.Tensor(x, -1, 1, None, 2).tolist() == [1, 3]
    assert aten.linalg_vector_norm(x, 1).item() == 6
    with pytest.raises(NotImplementedError, match=r"aten\._pin_memory"):
        aten._pin_memory.default(x)


def test_a_library_defines_operators_by_their_schemas():
    library, x = torch.library.Library("tests", "FRAGMENT"), torch.ones(1, requires_grad=True)
    library.define("shift(Tensor x, int[] by=[1, 2], *, float scale=2.0) -> Tensor")
    library.impl("shift", lambda x, by, *, scale: (x + sum(by)) * scale)
    result = torch.ops.tests.shift(x, scale=3.0)
    assert (result.item(), torch.autograd.grad(result, x)[0].item()) == (12, 3)
    with pytest.raises(NotImplementedError, match="AutocastCPU"):
        library.impl("shift", print, "AutocastCPU")


def test_an_operator_is_defined_and_implemented_by_name():
    torch.library.define("tests::twice", "(Tensor x) -> Tensor")
    torch.library.impl("tests::twice", "cpu", lambda x: x * 2)
    assert torch.ops.tests.twice(torch.ones(1)).item() == 2
