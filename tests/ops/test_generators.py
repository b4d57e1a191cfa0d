"""Seeds and generator state."""

import copy
import pickle

import pytest

import jtorch

both_devices = pytest.mark.parametrize("device", ["cpu", "cuda"])


def draws(device, generator=None):
    return jtorch.randn(3, device=device, generator=generator).tolist()


def test_seed_zero_gives_pytorchs_first_numbers():
    jtorch.manual_seed(0)
    assert jtorch.rand(2).tolist() == [0.49625658988952637, 0.7682217955589294]


@both_devices
def test_a_seed_repeats_and_another_differs(device):
    runs = []
    for seed in (1, 1, 2):
        jtorch.manual_seed(seed)
        runs.append([draws(device), draws(device)])
    assert runs[0] == runs[1] != runs[2]
    assert runs[0][0] != runs[0][1]


@both_devices
def test_a_generator_leaves_the_default_one_alone(device):
    jtorch.manual_seed(4)
    own = draws(device, jtorch.Generator(device).manual_seed(4))
    assert draws(device) == own


@both_devices
@pytest.mark.parametrize(
    "duplicate",
    [copy.deepcopy, jtorch.Generator.clone_state, lambda each: pickle.loads(pickle.dumps(each))],
)
def test_a_copy_continues_from_the_same_point(device, duplicate):
    generator = jtorch.Generator(device).manual_seed(5)
    draws(device, generator)
    twin = duplicate(generator)
    assert twin.initial_seed() == 5
    assert draws(device, twin) == draws(device, generator)


@both_devices
def test_fork_restores_the_state_after_an_exception(device):
    with pytest.raises(KeyError), jtorch.random.fork_rng():
        inside = draws(device)
        raise KeyError
    assert draws(device) == inside


def test_state_of_each_gpu_is_restored():
    states = jtorch.cuda.get_rng_state_all()
    before = draws("cuda:1")
    jtorch.cuda.set_rng_state_all(states)
    assert draws("cuda:1") == before


def test_gpu_bits_are_the_same_on_every_path():
    found = set()
    for mode in ("host", "op", "fused"):
        with jtorch.engine.mode(mode):
            jtorch.manual_seed(6)
            found.add(str(jtorch.rand(3, 5, device="cuda").tolist()))
    assert len(found) == 1


def test_meta_tensors_draw_nothing():
    state = jtorch.get_rng_state()
    assert jtorch.randn(10**6, 10**6, device="meta").uniform_().is_meta
    assert jtorch.equal(state, jtorch.get_rng_state())


def test_generator_of_another_device_is_refused():
    with pytest.raises(RuntimeError, match="Expected a 'cuda' device type for generator"):
        draws("cuda", jtorch.Generator())


def test_damaged_state_is_refused():
    with pytest.raises(RuntimeError, match="size"):
        jtorch.set_rng_state(jtorch.zeros(8, dtype=jtorch.uint8))
    with pytest.raises(RuntimeError, match="Invalid"):
        jtorch.set_rng_state(jtorch.zeros_like(jtorch.get_rng_state()))
    with pytest.raises(TypeError, match="ByteTensor"):
        jtorch.set_rng_state(jtorch.get_rng_state().float())


def test_a_generator_for_no_device_is_on_the_cpu():
    assert jtorch.Generator(device=None).device == jtorch.device("cpu")
