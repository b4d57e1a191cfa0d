"""Where tensors live, and which GPU is current."""

import threading

import pytest

import jtorch


def test_legacy_type_classes():
    names = "Double Float Half Long Int Short Char Byte"
    for name in (f"{name}Tensor" for name in names.split()):
        tensor = getattr(jtorch, name)([1, 2]).cuda()
        assert isinstance(tensor, getattr(jtorch.cuda, name))
        assert not isinstance(tensor, getattr(jtorch, name))
        assert (tensor.type(), tensor.get_device()) == (f"torch.cuda.{name}", 0)
    assert jtorch.ones(1).get_device() == -1


def test_mixing_devices_is_an_error_except_for_cpu_scalars():
    x = jtorch.ones(2, device="cuda")
    with pytest.raises(RuntimeError, match="same device"):
        x + jtorch.ones(2)
    assert (x * jtorch.tensor(3.0)).device == jtorch.device("cuda:0")
    assert x[jtorch.tensor([1])].is_cuda
    with pytest.raises(TypeError):
        x.numpy()


def test_gradient_flows_back_across_devices():
    x = jtorch.tensor([2.0], requires_grad=True)
    x.cuda().pow(3).backward()
    assert (x.grad.device.type, x.grad.item()) == ("cpu", 12)


def test_convolution_names_both_types():
    x, weight = jtorch.ones(1, 1, 3, device="cuda"), jtorch.ones(1, 1, 2, device="cuda")
    with pytest.raises(RuntimeError, match=r"Input type \(.*\) and weight type \(.*\)"):
        jtorch.nn.functional.conv1d(x, weight.double())
    with pytest.raises(RuntimeError, match=r"Input type \(.*\) and bias type \(.*\)"):
        jtorch.nn.functional.conv1d(x, weight, jtorch.ones(1, device="cuda").double())


def test_packed_lengths_stay_on_the_cpu():
    with pytest.raises(RuntimeError, match="1D CPU int64 tensor"):
        jtorch.nn.utils.rnn.pack_padded_sequence(
            jtorch.ones(2, 1, 1), jtorch.tensor([2], device="cuda")
        )


def test_guard_nests_and_restores_after_an_exception():
    with pytest.raises(KeyError), jtorch.cuda.device(1):
        assert jtorch.ones(1, device="cuda").get_device() == 1
        with jtorch.cuda.device(-1):
            assert jtorch.cuda.current_device() == 1
        raise KeyError
    assert jtorch.cuda.current_device() == 0


def test_guard_taken_from_a_tensor():
    for tensor, expected in [
        (jtorch.ones(1, device="cuda:1"), 1),
        (jtorch.ones(1), 0),
    ]:
        with jtorch.cuda.device_of(tensor):
            assert jtorch.cuda.current_device() == expected


def test_op_runs_where_its_first_gpu_argument_lives():
    x = jtorch.ones(2, device="cuda:1")
    results = [x + 1, jtorch.tensor(2.0) * x, x.new_zeros(1), jtorch.rand_like(x), x.nonzero()]
    assert [t.get_device() for t in results] == [1] * 5
    assert jtorch.cuda.current_device() == 0
    with pytest.raises(RuntimeError, match="same device"):
        x + jtorch.ones(2, device="cuda:0")


def test_current_device_is_per_thread():
    seen = []
    with jtorch.cuda.device(1):
        thread = threading.Thread(target=lambda: seen.append(jtorch.cuda.current_device()))
        thread.start()
        thread.join()
    assert seen == [0]


def test_each_index_is_its_own_jax_device():
    arrays = [jtorch.to_jax(jtorch.ones(1, device=name)) for name in ("cpu", "cuda:0", "cuda:1")]
    assert len({array.device for array in arrays}) == 3


def test_default_device_applies_to_factories_but_not_to_likes():
    on_cpu = jtorch.ones(1)
    jtorch.set_default_device("cuda")
    try:
        assert jtorch.get_default_device() == jtorch.device("cuda:0")
        made = [jtorch.ones(1), jtorch.tensor(1), jtorch.rand(1), jtorch.ones_like(on_cpu)]
    finally:
        jtorch.set_default_device(None)
    assert [each.is_cuda for each in made] == [True, True, True, False]


def test_default_tensor_type_sets_the_dtype_and_the_device():
    jtorch.set_default_tensor_type("torch.cuda.DoubleTensor")
    try:
        made = [jtorch.Tensor(2), jtorch.ones(2)]
    finally:
        jtorch.set_default_tensor_type(jtorch.FloatTensor)
    assert [each.type() for each in made] == ["torch.cuda.DoubleTensor"] * 2
