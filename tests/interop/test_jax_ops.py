"""JAX functions as ops."""

import jax
import jax.numpy as jnp
import pytest

import jtorch
from jtorch.interop import from_jax_function
from jtorch.testing import assert_close


@from_jax_function
def polynomial(x, terms, *, power=2):
    return {"y": terms["a"] * x**power + terms["b"] + jnp.zeros(x.shape), "top": x.argmax()}


@pytest.mark.usefixtures("engine")
def test_nested_arguments_and_results_are_differentiable_twice():
    x, a = jtorch.tensor([1.0, 2.0], requires_grad=True), jtorch.tensor(2.0, requires_grad=True)
    result = polynomial(x, {"a": a, "b": jnp.ones(2)}, power=3)
    (slope,) = jtorch.autograd.grad(result["y"].sum(), x, create_graph=True)
    slope.sum().backward()
    assert_close(result["y"], jtorch.tensor([3.0, 17.0]))
    assert (result["top"].item(), x.grad.tolist(), a.grad.item()) == (1, [12, 24], 15)


def test_it_fuses_with_its_neighbours():
    x = jtorch.ones(3)
    with jtorch.engine.mode("fused"), jtorch.engine.report() as report:
        polynomial(x.exp(), {"a": 2, "b": 1})["y"].sum().item()
    assert report.total.counts["fused"] == 1 and not report.total.counts["op"]


def test_a_custom_vjp_is_kept_under_vmap():
    flip = jax.custom_vjp(lambda x: x)
    flip.defvjp(lambda x: (x, None), lambda _, grad: (-grad,))
    slopes = jtorch.vmap(jtorch.func.grad(from_jax_function(flip)))(jtorch.ones(2))
    assert slopes.tolist() == [-1, -1]


def test_it_may_branch_on_sizes():
    by_parity = from_jax_function(lambda x: x + 1 if len(x) % 2 == 0 else x)
    assert [by_parity(jtorch.zeros(n))[0].item() for n in (3, 4, 5, 6)] == [0, 1, 0, 1]


def test_keys_give_the_numbers_that_jax_gives():
    def noisy(key, x):
        return x + jax.random.normal(key, x.shape)

    for key in (jax.random.key(1), jax.random.key(2), jax.random.PRNGKey(3)):
        expected = jtorch.from_jax(noisy(key, jnp.ones(3)))
        assert_close(from_jax_function(noisy)(key, jtorch.ones(3)), expected)


def test_it_sees_the_types_that_jax_is_set_to_and_never_narrows_silently():
    one_hot = from_jax_function(jax.nn.one_hot)
    assert one_hot(jtorch.tensor([1]), 2).dtype is jtorch.float32
    with pytest.raises(OverflowError, match="jax_enable_x64"):
        one_hot(jtorch.tensor([2**32 + 1]), 2)
    tiny = jtorch.tensor(1e-12, dtype=jtorch.float64)
    assert from_jax_function(lambda x: x + 1)(tiny).item() == 1 + 1e-12
