"""TensorOptions."""

import pytest

import jtorch


def test_defaults_are_marked_when_printed():
    assert str(jtorch.TensorOptions()) == (
        "TensorOptions(dtype=float (default), device=cpu (default), layout=Strided (default), "
        "requires_grad=false (default), pinned_memory=false (default), memory_format=(nullopt))"
    )
    assert "requires_grad=true, " in str(jtorch.options.requires_grad(True))
    assert "(dtype=float, " in str(jtorch.options.dtype(jtorch.float32))


def test_made_from_a_device_a_string_or_a_dtype():
    second = jtorch.device("cuda", 1)
    assert jtorch.TensorOptions(second).device() == second
    assert jtorch.TensorOptions("cuda:1") == jtorch.options.device(second)
    assert jtorch.TensorOptions(jtorch.int32).dtype() == jtorch.int32


@pytest.mark.parametrize("name", ["CPU", "CUDA:1", "cuda:", "cuda:-1", "cuda:1:2"])
def test_misspelt_device_is_refused(name):
    with pytest.raises(RuntimeError):
        jtorch.TensorOptions(name)


def test_chaining_leaves_the_original_alone():
    first = jtorch.options.dtype(jtorch.float32)
    second = first.device("cuda:2").dtype(jtorch.int32).requires_grad(False)
    assert (first.device().type, first.dtype()) == ("cpu", jtorch.float32)
    assert (second.device().index, second.dtype()) == (2, jtorch.int32)
    assert second.requires_grad() is False
    assert len({first, second, jtorch.options.dtype(jtorch.float32)}) == 2


def test_factories_and_to_accept_options():
    options = jtorch.options.dtype(jtorch.float64)
    made = jtorch.zeros(2, options=options.requires_grad(True))
    assert (made.dtype, made.requires_grad) == (jtorch.float64, True)
    assert jtorch.ones(2).to(options).dtype == jtorch.float64


def test_backend_and_type_name():
    tensors = [jtorch.ones(1), jtorch.arange(2, device="cuda")]
    assert [t.options().backend() for t in tensors] == ["CPU", "CUDA"]
    assert [t.to_string() for t in tensors] == ["CPUFloatType", "CUDALongType"]


def test_type_equal_compares_backend_and_dtype_only():
    options = jtorch.ones(1, device="cuda:0").options()
    assert options.type_equal(jtorch.ones(1, device="cuda:1", requires_grad=True).options())
    assert not options.type_equal(options.dtype(jtorch.float64))
    assert not options.type_equal(options.device("cpu"))


@pytest.mark.parametrize(
    "make",
    [
        lambda **options: jtorch.tensor([1], **options),
        lambda **options: jtorch.as_tensor(jtorch.ones(1), **options),
        lambda **options: jtorch.asarray([1], **options),
        lambda **options: jtorch.full((1,), 1, **options),
        lambda **options: jtorch.arange(2, **options),
        lambda **options: jtorch.linspace(0, 1, 2, **options),
        lambda **options: jtorch.eye(2, **options),
        lambda **options: jtorch.randn(2, **options),
        lambda **options: jtorch.randperm(2, **options),
        lambda **options: jtorch.hann_window(2, **options),
        lambda **options: jtorch.rand_like(jtorch.ones(1), **options),
        lambda **options: jtorch.ones(1).new_zeros(1, **options),
        lambda **options: jtorch.ones(1).to(**options),
    ],
)
def test_a_keyword_overrides_the_options_of_any_factory(make):
    options = jtorch.TensorOptions("cuda:1", jtorch.float64)
    assert make(options=options).options() == options.layout(jtorch.strided)
    assert make(options=options, dtype=jtorch.float32).to_string() == "CUDAFloatType"


def test_options_refuse_changes_and_wrong_types():
    with pytest.raises(AttributeError, match="immutable"):
        jtorch.TensorOptions().dtype = jtorch.int8
    with pytest.raises(TypeError, match="requires_grad must be a bool"):
        jtorch.options.requires_grad("yes")
