import copy

import pytest

from tests.helpers import assert_close, both

pytestmark = pytest.mark.filterwarnings("ignore:TypedStorage is deprecated")


def test_storages_convert_and_swap_their_bytes():
    def program(torch):
        storage = torch.tensor([1.5, -2.0]).storage()
        swapped = torch.ShortStorage.from_buffer(b"\x01\x02\x03\x04", "big")
        raw = torch.tensor([1, 2], dtype=torch.int16).untyped_storage()
        raw.byteswap(torch.int16)
        lists = [each.tolist() for each in (storage.int(), storage.double(), swapped, raw)]
        return lists, storage.type(), storage.get_device(), torch.tensor(storage)

    assert_close(*both(program))


def test_the_slots_of_a_subclass_are_copied():
    def program(torch):
        class Labelled(torch.Tensor):
            __slots__ = ("label",)

        tensor = torch.ones(1).as_subclass(Labelled)
        tensor.label = "kept"
        return copy.copy(tensor).label

    assert_close(*both(program))


def test_deterministic_algorithms_fill_new_memory():
    def program(torch):
        torch.use_deterministic_algorithms(True)
        try:
            return torch.empty(2), torch.empty(2, dtype=torch.int16), torch.ones(1).resize_(3)
        finally:
            torch.use_deterministic_algorithms(False)

    assert_close(*both(program))


def test_a_range_keeps_the_shape_of_an_out_that_fits():
    assert_close(*both(lambda torch: torch.linspace(0, 1, 6, out=torch.ones(2, 3))))


def test_a_copy_takes_none_for_its_memory_format():
    def program(torch):
        x = torch.ones(1, 2, 3, 4).to(memory_format=torch.channels_last)
        return x.clone(memory_format=None).stride(), torch.clone(x, memory_format=None).stride()

    assert_close(*both(program))


def test_a_narrow_integer_scalar_is_an_index():
    assert_close(*both(lambda torch: torch.arange(4)[torch.tensor(2, dtype=torch.int16)]))


def test_map2_calls_a_function_on_three_tensors():
    def program(torch):
        return torch.ones(2).map2_(torch.arange(2.0), torch.tensor(3.0), lambda a, b, c: a + b * c)

    assert_close(*both(program))


def test_a_weak_dictionary_goes_by_identity_and_forgets_dead_tensors():
    def program(torch):
        __import__(f"{torch.__name__}.utils.weak")
        first, second = torch.ones(2), torch.ones(2)
        notes = torch.utils.weak.WeakIdKeyDictionary({first: "a", second: "b"})
        del first
        return list(notes.values()), second in notes, torch.ones(2) in notes

    assert_close(*both(program))


def test_an_order_may_be_unique_among_some_formats():
    def program(torch):
        formats = [torch.contiguous_format, torch.channels_last]
        return torch.ones(1, 2, 3, 4).dim_order(ambiguity_check=formats)

    assert_close(*both(program))


def test_a_sparse_tensor_has_a_conjugate():
    assert_close(*both(lambda torch: torch.tensor([0, 1 + 2j]).to_sparse().conj().to_dense()))
