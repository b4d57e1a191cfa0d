"""Whole objects that PyTorch has saved or pickled, some as its older releases did, work here."""

import copy
import io
import pickle
import warnings

import pytest
import torch
from torch.nn.utils import prune

import jtorch
from tests.helpers import assert_close, both, script
from tests.serialization.checkpoint_cases import OBJECTS, assert_same, network

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")
nn = torch.nn


def from_pytorch(obj, reader=jtorch, **options):
    torch.save(obj, file := io.BytesIO())
    file.seek(0)
    return reader.load(file, **options)


def without(module, *names):
    for name in names:
        del module.__dict__[name]
    return module


def listing_tensors(rnn):
    rnn.__dict__["all_weights"] = rnn.all_weights
    return rnn


MODULES = {  # Each takes a 2 x 4 x 4 input.
    "weight_norm": lambda: nn.utils.weight_norm(nn.Linear(4, 3)),
    "spectral_norm": lambda: nn.utils.spectral_norm(nn.Linear(4, 3)),
    "pruned": lambda: prune.l1_unstructured(nn.Linear(4, 4), "weight", 0.5),
    "data_parallel": lambda: nn.DataParallel(nn.Linear(4, 3)),
    "averaged": lambda: torch.optim.swa_utils.AveragedModel(nn.Linear(4, 3)),
    "encoder": lambda: nn.TransformerEncoder(
        nn.TransformerEncoderLayer(4, 2, 8, activation="gelu", batch_first=True), 2
    ),
    "module_activation": lambda: nn.TransformerEncoderLayer(4, 2, 8, activation=nn.Tanh()),
    "lstm": lambda: nn.LSTM(4, 3, 2, bidirectional=True),
    "instance_norm": lambda: nn.InstanceNorm1d(4, track_running_stats=True),
    "reflect_conv": lambda: nn.Conv1d(4, 2, 3, padding="same", padding_mode="reflect"),
    # As older releases wrote them: without the attributes that came later.
    "old_upsample": lambda: without(nn.Upsample(scale_factor=2), "recompute_scale_factor"),
    "old_fraction": lambda: without(nn.Upsample(None, 1.4, "linear"), "recompute_scale_factor"),
    "old_softmax": lambda: without(nn.Softmax(0), "dim"),
    "old_encoder_layer": lambda: without(nn.TransformerEncoderLayer(4, 2, 8), "activation"),
    "old_conv": lambda: without(nn.Conv1d(4, 2, 3), "padding_mode"),
    "old_pool": lambda: without(nn.AvgPool3d(2), "padding", "ceil_mode", "count_include_pad"),
    "old_lstm": lambda: without(nn.LSTM(4, 3), "proj_size"),
    "old_gru": lambda: listing_tensors(nn.GRU(4, 3, bidirectional=True)),
}


@pytest.mark.parametrize("name", MODULES)
@pytest.mark.filterwarnings("ignore:Implicit dimension")
def test_a_whole_module_runs(name):
    torch.manual_seed(0)
    module = MODULES[name]()

    def program(lib):
        x = lib.linspace(-2, 2, 32).sin().view(2, 4, 4)
        loaded = from_pytorch(module, lib, weights_only=False).eval()
        return loaded(x[None] if name == "old_pool" else x)

    assert_close(*both(program), tol=1e-4)


SCHEDULES = {
    "one_cycle": lambda S, o: S.OneCycleLR(o, 0.5, total_steps=20),
    "cyclic": lambda S, o: S.CyclicLR(o, 0.01, 0.3, step_size_up=3, mode="triangular2"),
    "restarts": lambda S, o: S.CosineAnnealingWarmRestarts(o, 3, 2),
    "sequential": lambda S, o: S.SequentialLR(
        o, [S.LinearLR(o, 0.1, total_iters=3), S.CosineAnnealingLR(o, 9)], [3]
    ),
    "chained": lambda S, o: S.ChainedScheduler([S.ConstantLR(o, 0.5, 7), S.ExponentialLR(o, 0.9)]),
    "multi_step": lambda S, o: S.MultiStepLR(o, [2, 7, 7]),
    "lambda": lambda S, o: S.LambdaLR(o, lambda step: 1 / (1 + step)),
    "plateau": lambda S, o: S.ReduceLROnPlateau(o, patience=2, cooldown=1),
}


def scheduled(lib, name):
    optimizer = lib.optim.SGD([lib.zeros(1, requires_grad=True)], 0.1, momentum=0.9)
    if name == "swa":
        return optimizer, lib.optim.swa_utils.SWALR(optimizer, 0.01, anneal_epochs=8)
    return optimizer, SCHEDULES[name](lib.optim.lr_scheduler, optimizer)


def advance(optimizer, schedule, steps):
    rates = []
    for _ in range(steps):
        optimizer.step()
        schedule.step(*[1.0] * hasattr(schedule, "patience"))
        rates.append(optimizer.param_groups[0]["lr"])
    return rates


@pytest.mark.parametrize("name", [*SCHEDULES, "swa"])
def test_a_schedule_resumes_from_its_state_or_from_its_whole_self(name):
    theirs = scheduled(torch, name)
    advance(*theirs, 5)
    resumed = [scheduled(jtorch, name)]
    for part, state in zip(resumed[0], from_pytorch([part.state_dict() for part in theirs])):
        part.load_state_dict(state)
    if name != "lambda":
        resumed.append(from_pytorch(theirs, weights_only=False))
    expected = advance(*theirs, 8)
    for ours in resumed:
        assert advance(*ours, 8) == pytest.approx(expected)


def test_modules_among_hyperparameters_load_once_they_are_allowed():
    saved = {"criterion": nn.MSELoss(), "head": nn.Sequential(nn.Linear(2, 2), nn.ReLU())}
    allowed = [getattr(jtorch.nn, name) for name in ("MSELoss", "Sequential", "Linear", "ReLU")]
    with jtorch.serialization.safe_globals(allowed):
        found = from_pytorch(saved)
    loss = found["criterion"](found["head"](jtorch.ones(2)), jtorch.ones(2))
    assert_close(loss, saved["criterion"](saved["head"](torch.ones(2)), torch.ones(2)))


def test_a_lazy_module_and_its_state_stay_lazy():
    whole = from_pytorch(nn.LazyLinear(3), weights_only=False)
    rebuilt = jtorch.nn.LazyLinear(3)
    with jtorch.serialization.safe_globals([jtorch.nn.UninitializedParameter]):
        rebuilt.load_state_dict(from_pytorch(nn.LazyLinear(3).state_dict()))
    for layer in (whole, rebuilt):
        assert layer.has_uninitialized_params()
        assert layer(jtorch.ones(2, 5)).shape == (2, 3)
        assert (type(layer), layer.weight.shape) == (jtorch.nn.Linear, (3, 5))


@pytest.mark.parametrize("workers", [0, 1])
def test_a_data_loader_gives_its_batches(workers):
    data = torch.utils.data
    table = data.TensorDataset(torch.arange(12.0).view(6, 2), torch.arange(6))
    loader = data.DataLoader(data.Subset(table, [5, 3, 1]), batch_size=2)
    expected, loader.num_workers = list(loader), workers
    loader.prefetch_factor = 2 if workers else None
    assert_close(list(from_pytorch(loader, weights_only=False)), expected)


def test_the_state_of_the_older_weight_norm_fits_both_forms():
    old, x = nn.utils.weight_norm(nn.Conv1d(4, 2, 3)), torch.randn(2, 4, 4)
    state, x, expected = *from_pytorch((old.state_dict(), x)), old(x)
    for apply in (jtorch.nn.utils.weight_norm, jtorch.nn.utils.parametrizations.weight_norm):
        layer = apply(jtorch.nn.Conv1d(4, 2, 3))
        layer.load_state_dict(copy.copy(state))
        assert_close(layer(x), expected)


def test_the_source_change_warning_can_be_silenced():
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=jtorch.serialization.SourceChangeWarning)
        assert warnings.filters[0][2] is jtorch.serialization.SourceChangeWarning


def functions(lib):
    F = lib.nn.functional
    found = [lib.tanh, lib.Tensor.relu, F.gelu, F.logsigmoid, F.threshold, lib.sparse.mm]
    return [*found, lib.linalg.norm, lib.fft.fft, lib.special.gammaln]


def test_private_names_of_functions_lead_to_ours():
    assert from_pytorch(functions(torch), weights_only=False) == functions(jtorch)


class TestPlainPickles:
    """A script that runs on jtorch unpickles each case, and hands it back through a checkpoint."""

    @pytest.fixture(scope="class")
    def unpickled(self, tmp_path_factory):
        folder, noted = tmp_path_factory.mktemp("plain"), torch.ones(2)
        noted.note = "kept"
        objects = {name: make(torch) for name, make in OBJECTS.items()}
        objects |= {
            "losses": [torch.tensor(0.5), torch.arange(3.0)],
            "noted": noted,
            "result": torch.tensor([1, 5]).max(0),
            "module": network(torch),
            "generator": torch.Generator().manual_seed(3),
            "functions": functions(torch),
        }
        for protocol in (2, 5):
            (folder / f"{protocol}.pkl").write_bytes(pickle.dumps(objects, protocol))
        torch.save({"inner": pickle.dumps(torch.arange(3))}, folder / "nested.pt")
        program = """
            import pickle, torch
            found = {n: pickle.load(open(f"{n}.pkl", "rb")) for n in (2, 5)}
            found["inner"] = pickle.loads(torch.load("nested.pt")["inner"])
            torch.save(found, "found.pt")
            """
        script(folder, program, prelude="", launcher=["-m", "jtorch"])
        return objects, jtorch.load(folder / "found.pt", weights_only=False)

    @pytest.mark.parametrize("protocol", [2, 5])
    def test_tensors_and_modules(self, unpickled, protocol):
        objects, found = unpickled
        for name in [*OBJECTS, "losses", "noted", "module"]:
            assert_same(found[protocol][name], objects[name], name)

    @pytest.mark.parametrize("protocol", [2, 5])
    def test_other_objects(self, unpickled, protocol):
        found = unpickled[1][protocol]
        assert (found["noted"].note, found["generator"].initial_seed()) == ("kept", 3)
        assert (found["result"].values.item(), found["result"].indices.item()) == (5, 1)
        assert found["functions"] == functions(jtorch)

    def test_a_pickle_inside_a_checkpoint(self, unpickled):
        assert unpickled[1]["inner"].tolist() == [0, 1, 2]
