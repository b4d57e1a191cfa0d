"""Registration, traversal, conversion, copying and printing of modules."""

import copy
import gc
import pickle
import weakref
from html.parser import HTMLParser

import pytest

import jtorch as torch
from jtorch import nn


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(2))
        self.inner = nn.Linear(2, 2)
        self.register_buffer("steps", torch.zeros((), dtype=torch.int64))
        self.scratch = nn.Buffer(torch.zeros(2), persistent=False)

    def forward(self, x):
        return self.inner(x) * self.scale


def names(pairs):
    return [name for name, _ in pairs]


def test_assigned_members_are_registered_by_kind():
    block = Block()
    assert names(block.named_parameters()) == ["scale", "inner.weight", "inner.bias"]
    assert names(block.named_buffers()) == ["steps", "scratch"]
    assert list(block.state_dict()) == ["scale", "steps", "inner.weight", "inner.bias"]
    assert block.get_parameter("inner.bias") is block.inner.bias


def test_reassigning_a_buffer_keeps_its_persistence():
    block = Block()
    block.scratch, block.steps = torch.ones(2), torch.tensor(3)
    assert "scratch" not in block.state_dict()
    assert block.state_dict()["steps"] == 3


@pytest.mark.parametrize("name", ["scale", "inner"])
def test_a_plain_tensor_cannot_replace_a_parameter_or_a_child(name):
    with pytest.raises(TypeError, match=name):
        setattr(Block(), name, torch.ones(2))


def test_forgetting_super_init_says_so():
    class Forgetful(nn.Module):
        def __init__(self):
            self.layer = nn.ReLU()

    with pytest.raises(AttributeError, match=r"super\(\).__init__"):
        Forgetful()


def test_attributes_follow_direct_edits_of_the_stores():
    block, other = Block(), torch.zeros(2)
    assert block.scale is block._parameters["scale"]
    block._parameters["scale"] = other
    assert block.scale is other
    block._buffers["scale"] = block._parameters.pop("scale")
    assert block.scale is other
    del block.scale
    assert not hasattr(block, "scale") and "scale" not in dir(block)
    block.scale = 3
    assert block.scale == 3


def test_reading_a_member_does_not_leak_into_other_classes():
    class Defaults:
        scale = "inherited"

    class Mixed(Block, Defaults):
        def __init__(self):
            nn.Module.__init__(self)

    assert Block().scale.shape == (2,)
    assert Mixed().scale == Mixed.scale == "inherited"
    assert not hasattr(Block, "scale")


def test_members_of_a_bare_module_are_not_listed_by_other_classes():
    holder = nn.Module()
    holder.held = nn.ReLU()
    assert isinstance(holder.held, nn.ReLU)
    assert "held" not in dir(nn.Linear)


def test_a_custom_getattr_sees_every_read():
    seen = []

    class Spy(Block):
        def __getattr__(self, name):
            seen.append(name)
            return super().__getattr__(name)

    spy = Spy()
    seen.clear()
    assert Block().scale is not None and spy.scale is spy.scale
    assert seen == ["scale", "scale"]


def test_a_model_is_freed_without_the_cycle_collector():
    gc.disable()
    try:
        block = Block()
        block.register_load_state_dict_pre_hook(print)
        references = weakref.ref(block), weakref.ref(block.scale)
        del block
        assert [reference() for reference in references] == [None, None]
    finally:
        gc.enable()


def test_casting_keeps_parameter_identity_and_leaves_integers():
    block = Block()
    block(torch.ones(2)).sum().backward()
    scale = block.scale
    block.to(torch.float64)
    assert block.scale is scale
    assert scale.dtype == scale.grad.dtype == block.scratch.dtype == torch.float64
    assert block.steps.dtype == torch.int64
    with pytest.raises(TypeError, match="floating point"):
        block.to(torch.int32)


def test_a_model_built_on_meta_is_filled_by_assigning():
    with torch.device("meta"):
        layer = nn.Linear(2, 3)
    source = nn.Linear(2, 3).double()
    layer.load_state_dict(source.state_dict(), assign=True)
    assert isinstance(layer.weight, nn.Parameter) and layer.weight.requires_grad
    assert torch.equal(layer.weight, source.weight)


def test_moving_to_meta_spares_parameters_held_elsewhere():
    layer = nn.Linear(2, 3)
    weight = layer.weight
    assert layer.to("meta").weight.is_meta and not weight.is_meta
    assert not layer.to_empty(device="cpu").weight.is_meta


def test_loading_reports_every_problem_at_once():
    state = Block().state_dict()
    state["inner.extra"], state["scale"] = state.pop("inner.bias"), torch.ones(3)
    with pytest.raises(RuntimeError) as caught:
        Block().load_state_dict(state)
    for phrase in ('Missing key(s) in state_dict: "inner.bias"', '"inner.extra"', "size mismatch"):
        assert phrase in str(caught.value)
    del state["scale"]
    keys = Block().load_state_dict(state, strict=False)
    assert keys == (["scale", "inner.bias"], ["inner.extra"])


def test_extra_state_makes_the_round_trip():
    class Labelled(nn.Module):
        label = None

        def get_extra_state(self):
            return self.label

        def set_extra_state(self, state):
            self.label = state

    source, target = nn.Sequential(Labelled()), nn.Sequential(Labelled())
    source[0].label = "cat"
    target.load_state_dict(source.state_dict())
    assert target[0].label == "cat"


def test_batch_norm_loads_state_from_before_it_counted_batches():
    state = dict(nn.BatchNorm1d(2).state_dict())
    del state["num_batches_tracked"]
    assert nn.BatchNorm1d(2).load_state_dict(state) == ([], [])


def test_a_pickle_without_the_newer_hook_tables_runs():
    layer, old = nn.Linear(2, 2), nn.Linear.__new__(nn.Linear)
    old.__setstate__({key: value for key, value in vars(layer).items() if "hook" not in key})
    assert torch.equal(old(torch.ones(2)), layer(torch.ones(2)))
    assert list(old.state_dict()) == ["weight", "bias"]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_are_independent_and_keep_ties(duplicate):
    model = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2), nn.LazyLinear(3))
    model[1].weight = model[0].weight
    twin = duplicate(model)
    assert twin[1].weight is twin[0].weight and isinstance(twin[0].weight, nn.Parameter)
    nn.init.zeros_(twin[0].weight)
    assert model[0].weight.abs().sum() > 0
    assert twin(torch.ones(2)).shape == (3,)
    assert (type(twin[2]), type(model[2])) == (nn.Linear, nn.LazyLinear)


def test_a_lazy_layer_keeps_its_parameter_and_loaded_values():
    lazy, source = nn.LazyConv1d(2, 3), nn.Conv1d(4, 2, 3)
    weight = lazy.double().float().weight
    with pytest.raises((RuntimeError, ValueError), match="uninitialized"):
        weight + 1
    lazy.load_state_dict(source.state_dict())
    x = torch.ones(4, 5)
    assert torch.equal(lazy(x), source(x))
    assert lazy.weight is weight and repr(lazy) == repr(source)


def test_sequences_renumber_after_edits():
    first, second, third = nn.ReLU(), nn.Tanh(), nn.Sigmoid()
    for sequence in (nn.Sequential(first, third), nn.ModuleList([first, third])):
        sequence.insert(1, second)
        assert list(sequence) == [first, second, third] and sequence[-1] is third
        assert sequence.pop(0) is first
        assert names(sequence.named_children()) == ["0", "1"]
        with pytest.raises(IndexError):
            sequence[2]


def test_appending_to_a_slice_overwrites_nothing():
    tail = nn.Sequential(nn.ReLU(), nn.Tanh())[1:]
    assert [type(layer) for layer in tail.append(nn.GELU())] == [nn.Tanh, nn.GELU]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_the_notebook_tree_shows_facts_and_keeps_names_as_text():
    model = nn.ModuleDict({"<script>": nn.Linear(100, 10), "lazy": nn.LazyLinear(2)})
    model["<script>"].bias.requires_grad_(False)
    model.register_buffer("<img>", torch.zeros(2, dtype=torch.int8))
    page = Page(model._repr_html_())
    assert page.tags == {"div", "details", "summary", "b", "span"}
    for fact in ("<script>", "1,010 parameters, 10 frozen", "[10, 100] float32, cpu", "<img>: [2]"):
        assert fact in page.text


def test_sequential_insert_out_of_range():
    with pytest.raises(IndexError):
        nn.Sequential(nn.ReLU()).insert(-5, nn.Tanh())


@pytest.mark.parametrize("way", ["overwrite", "swap"])
def test_future_flags_choose_what_becomes_of_a_parameter(way):
    flags, layer = vars(torch.__future__), nn.Linear(2, 2)
    assert flags[f"get_{way}_module_params_on_conversion"]() is False
    first = layer.weight
    flags[f"set_{way}_module_params_on_conversion"](True)
    try:
        layer.double()
        assert first.dtype == (torch.float64 if way == "swap" else torch.float32)
        layer.to("meta").load_state_dict(nn.Linear(2, 2).state_dict(), assign=True)
    finally:
        flags[f"set_{way}_module_params_on_conversion"](False)
    assert (layer.weight is first) == (way == "swap")
    layer(torch.ones(2)).sum().backward()
    assert layer.weight.grad.tolist() == [[1, 1], [1, 1]]
