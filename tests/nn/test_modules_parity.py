"""Layers beside PyTorch's: seeded weights, printing, attributes, results and gradients."""

import importlib

import pytest

from tests.helpers import assert_close, both


def agree(program):
    """Run `program` on both libraries from one seed, and compare all that it returns."""

    def seeded(lib):
        lib.manual_seed(0)
        return program(lib)

    assert_close(*both(seeded), tol=5e-5)


def backward(lib, *outputs):
    sum((output * lib.rand(output.shape)).sum() for output in outputs).backward()


def grads(module):
    return {name: parameter.grad for name, parameter in module.named_parameters()}


CONSTRUCTORS = [
    ("Linear", (3, 4), {}),
    ("Bilinear", (2, 3, 4), {"bias": False}),
    ("Conv1d", (4, 6, 4), {"padding": "same", "padding_mode": "circular", "groups": 2}),
    ("Conv2d", (2, 3, (1, 3)), {"padding": 1, "dilation": 2, "bias": False}),
    ("ConvTranspose3d", (2, 3, 2, 2), {"output_padding": 1}),
    ("Embedding", (5, 3, -1), {"max_norm": 1.0}),
    ("EmbeddingBag", (5, 3), {"padding_idx": 1}),
    ("BatchNorm2d", (3,), {"bias": False}),
    ("InstanceNorm1d", (3,), {}),
    ("LayerNorm", ([2, 3],), {}),
    ("GroupNorm", (2, 4), {}),
    ("RMSNorm", (3,), {}),
    ("LSTM", (3, 4, 2), {"bidirectional": True, "proj_size": 2, "dropout": 0.5}),
    ("GRU", (3, 4), {"bias": False, "batch_first": True}),
    ("RNNCell", (3, 4, False, "relu"), {}),
    ("MultiheadAttention", (4, 2), {"kdim": 3, "add_bias_kv": True}),
    ("Transformer", (4, 2, 2, 1, 8), {"batch_first": True}),
    ("AdaptiveLogSoftmaxWithLoss", (16, 10, [3, 6]), {}),
    ("ReLU6", (True,), {}),
    ("LeakyReLU", (0.2, True), {}),
    ("PReLU", (3,), {}),
    ("AvgPool1d", (3,), {}),
    ("MaxPool2d", (3, 2), {}),
    ("MaxUnpool2d", (2,), {}),
    ("ZeroPad2d", (1,), {}),
    ("ConstantPad1d", (1, 2.0), {}),
    ("Upsample", (), {"scale_factor": 2}),
    ("Fold", (4, 2), {}),
    ("CrossEntropyLoss", (), {"label_smoothing": 0.1}),
]


@pytest.mark.parametrize(("name", "args", "kwargs"), CONSTRUCTORS, ids=[c[0] for c in CONSTRUCTORS])
def test_a_seeded_layer_has_the_same_weights_text_and_attributes(name, args, kwargs):
    attributes = []

    def program(lib):
        layer = getattr(lib.nn, name)(*args, **kwargs)
        attributes.append([set(part.__getstate__()) for part in layer.modules()])
        return layer.state_dict(), layer.state_dict()._metadata, repr(layer), lib.rand(1)

    agree(program)
    assert all(ours >= theirs for ours, theirs in zip(*attributes))


@pytest.mark.parametrize(
    ("name", "shape", "kwargs"),
    [
        ("xavier_normal_", (4, 5), {"gain": 2}),
        ("kaiming_normal_", (4, 5, 2), {"mode": "fan_out", "nonlinearity": "relu"}),
        ("trunc_normal_", (4, 5), {"a": -1, "b": 1}),
        ("trunc_normal_", (4, 5), {"a": 1, "b": 2}),
        ("orthogonal_", (3, 2, 4), {"gain": 2}),
        ("orthogonal_", (5, 2), {}),
        ("sparse_", (5, 4), {"sparsity": 0.3}),
        ("dirac_", (4, 3, 3, 2), {"groups": 2}),
        ("eye_", (2, 3), {}),
    ],
)
def test_initialisers_take_the_same_draws(name, shape, kwargs):
    def program(lib):
        parameter = lib.nn.Parameter(lib.zeros(shape))
        return getattr(lib.nn.init, name)(parameter, **kwargs), lib.rand(1)

    agree(program)


def test_containers_order_and_print_alike():
    def program(lib):
        nn = lib.nn
        model = nn.ModuleDict({"z": nn.ModuleList([nn.ReLU(), nn.ReLU(), nn.Tanh()])})
        model["list"] = nn.ParameterList([lib.ones(2, 3), "text"])
        model["dict"] = nn.ParameterDict({"b": lib.ones(1), "a": lib.ones(2)})
        model["chain"] = (2 * nn.Sequential(nn.Linear(1, 1), nn.ELU()))[1:]
        return repr(model), model.state_dict(), [name for name, _ in model.named_modules()]

    agree(program)


def test_hooks_run_in_the_same_order_with_the_same_values():
    def program(lib):
        class Product(lib.nn.Module):
            def forward(self, x, count, y, scale=1):
                return x * y * scale, count, x + y

        log, layer = [], Product()

        def noting(label, result=lambda *seen: None):
            return lambda _, *seen: log.append((label, seen)) or result(*seen)

        layer.register_forward_pre_hook(
            noting("pre", lambda a, k: (a, {"scale": 2})), with_kwargs=True
        )
        layer.register_forward_pre_hook(noting("first"), prepend=True)
        layer.register_forward_hook(noting("post"), with_kwargs=True)
        layer.register_forward_hook(noting("removed")).remove()
        layer.register_full_backward_pre_hook(noting("in", lambda g: (g[0] * 3, *g[1:])))
        layer.register_full_backward_hook(noting("out", lambda i, o: (-i[0], *i[1:])))
        x, y = lib.rand(2, requires_grad=True), lib.rand(2, requires_grad=True)
        with lib.nn.modules.module.register_module_forward_hook(noting("global")):
            product, _, total = layer(x, 7, y)
        backward(lib, product, total)
        return log, x.grad, y.grad

    agree(program)


@pytest.mark.filterwarnings("ignore:Full backward hook")
def test_a_backward_hook_runs_when_no_input_needs_a_gradient():
    def program(lib):
        log, layer = [], lib.nn.Linear(2, 2)
        layer.register_full_backward_hook(lambda _, *seen: log.append(seen))
        backward(lib, layer(lib.rand(2)))
        return log

    agree(program)


def test_always_call_hooks_run_after_an_error():
    def program(lib):
        log, layer = [], lib.nn.Linear(2, 2)
        layer.register_forward_hook(lambda *seen: log.append("ordinary"))
        layer.register_forward_hook(lambda *seen: log.append(seen[2]), always_call=True)
        with pytest.raises(RuntimeError):
            layer(lib.ones(3))
        return log

    agree(program)


@pytest.mark.parametrize(
    ("name", "kwargs"),
    [
        ("LSTM", {"proj_size": 2, "bidirectional": True}),
        ("GRU", {"num_layers": 2}),
        ("RNN", {"nonlinearity": "relu", "bias": False, "bidirectional": True}),
    ],
)
@pytest.mark.filterwarnings("ignore:LSTM with projections")
def test_recurrent_layers_on_packed_sequences(name, kwargs):
    def program(lib):
        rnn, layer = lib.nn.utils.rnn, getattr(lib.nn, name)(3, 4, **kwargs)
        x = lib.randn(3, 5, 3, requires_grad=True)
        packed = rnn.pack_padded_sequence(x, [2, 4, 3], batch_first=True, enforce_sorted=False)
        output, state = layer(packed, layer(packed)[1])
        padded, lengths = rnn.pad_packed_sequence(output, True, -1.0, total_length=5)
        backward(lib, padded, *state)
        return output, padded, lengths, state, x.grad, grads(layer)

    agree(program)


@pytest.mark.parametrize("name", ["LSTM", "GRU"])
def test_second_derivatives_through_a_recurrent_layer(name):
    def program(lib):
        layer, x = getattr(lib.nn, name)(2, 3), lib.randn(4, 2, requires_grad=True)
        (slope,) = lib.autograd.grad(layer(x)[0].square().sum(), x, create_graph=True)
        backward(lib, slope)
        return slope, x.grad, grads(layer)

    agree(program)


def test_padding_and_unpadding():
    def program(lib):
        rnn, items = lib.nn.utils.rnn, [lib.rand(length, 2) for length in (1, 3, 2)]
        packed = rnn.pack_sequence(items, enforce_sorted=False)
        left = rnn.pad_sequence(items, True, 7.0, "left")
        return left, packed, rnn.unpack_sequence(packed), packed.double().data

    agree(program)


@pytest.mark.parametrize("norm_first", [False, True])
def test_a_masked_transformer(norm_first):
    def program(lib):
        model = lib.nn.Transformer(4, 2, 1, 1, 8, 0.0, batch_first=True, norm_first=norm_first)
        padding = lib.tensor([[False, False, True], [False] * 3])
        output = model(
            lib.randn(2, 3, 4),
            lib.randn(2, 3, 4),
            tgt_mask=model.generate_square_subsequent_mask(3),
            src_key_padding_mask=padding,
            memory_key_padding_mask=padding,
        )
        backward(lib, output)
        return output, grads(model)

    agree(program)


def test_lazy_layers_and_a_cumulative_batch_norm():
    def program(lib):
        nn = lib.nn
        layers = nn.LazyConv1d(2, 2), nn.LazyBatchNorm1d(momentum=None), nn.LazyInstanceNorm1d()
        model = nn.Sequential(*layers, nn.LazyLinear(2))
        return [model(lib.rand(2, 3, 4)) for _ in range(2)], model.state_dict(), repr(model)

    agree(program)


def test_adaptive_softmax():
    def program(lib):
        layer, x = lib.nn.AdaptiveLogSoftmaxWithLoss(8, 10, [2, 6], 2.0), lib.randn(6, 8) * 3
        result = layer(x, lib.tensor([0, 9, 3, 1, 5, 6]))
        result.loss.backward()
        return result, layer.log_prob(x), layer.predict(x), grads(layer)

    agree(program)


@pytest.mark.parametrize("reduction", ["mean", "none"])
def test_cross_entropy_in_uneven_chunks(reduction):
    def program(lib):
        options = lib.nn.LinearCrossEntropyOptions(batch_chunk_size=2)
        settings = {"weight": lib.rand(7), "ignore_index": 1, "reduction": reduction}
        layer = lib.nn.LinearCrossEntropyLoss(3, 7, bias=True, options=options, **settings)
        x = lib.randn(5, 3, requires_grad=True)
        backward(lib, loss := layer(x, lib.tensor([6, 1, 0, 3, 3])))
        return loss, x.grad, grads(layer)

    agree(program)


@pytest.mark.parametrize("order", [1, 2, 3.5, float("inf")])
def test_gradient_clipping(order):
    def program(lib):
        layer, utils = lib.nn.Linear(3, 2), lib.nn.utils
        backward(lib, layer(lib.rand(3) * 9))
        norms = [utils.clip_grad_norm_(layer.parameters(), limit, order) for limit in (0.5, 99)]
        utils.clip_grad_value_(layer.weight, 0.1)
        return norms, grads(layer), utils.get_total_norm([])

    agree(program)


def pruned_twice(utils, layer):
    utils.prune.random_unstructured(layer, "weight", 2)
    utils.prune.ln_structured(layer, "weight", 0.3, 2, 0)
    utils.prune.l1_unstructured(layer, "weight", 0.25)


def pruned_together(utils, layer):
    places = [(layer, "weight"), (layer, "bias")]
    utils.prune.global_unstructured(places, utils.prune.L1Unstructured, amount=0.5)


def unparametrize(utils, layer):
    utils.parametrize.remove_parametrizations(layer, "weight")


def unprune(utils, layer):
    utils.prune.remove(layer, "weight")


@pytest.mark.parametrize(
    ("add", "remove"),
    [
        (lambda u, m: u.weight_norm(m), lambda u, m: u.remove_weight_norm(m)),
        (lambda u, m: u.spectral_norm(m), lambda u, m: u.remove_spectral_norm(m)),
        (lambda u, m: u.parametrizations.weight_norm(m, dim=None), unparametrize),
        (lambda u, m: u.parametrizations.spectral_norm(m, dim=1), unparametrize),
        (lambda u, m: u.parametrizations.orthogonal(m), unparametrize),
        (lambda u, m: u.parametrizations.orthogonal(m, "weight", "cayley"), unparametrize),
        (lambda u, m: u.parametrizations.orthogonal(m, use_trivialization=False), unparametrize),
        (pruned_twice, unprune),
        (pruned_together, unprune),
    ],
)
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_derived_weights(add, remove):
    def program(lib):
        importlib.import_module(f"{lib.__name__}.nn.utils.prune")
        layer = lib.nn.Linear(4, 3)
        add(lib.nn.utils, layer)
        backward(lib, output := layer(lib.rand(2, 4)))
        seen = output, layer.state_dict(), layer.state_dict()._metadata, grads(layer)
        remove(lib.nn.utils, layer)
        return seen, layer.state_dict(), repr(layer)

    agree(program)


def test_fusing_a_norm_into_a_convolution():
    def program(lib):
        conv, norm = lib.nn.Conv1d(2, 3, 2, bias=False), lib.nn.BatchNorm1d(3)
        norm(lib.rand(4, 3))
        return lib.nn.utils.fuse_conv_bn_eval(conv.eval(), norm.eval()).state_dict()

    agree(program)
