"""Objects that users save. `python -m tests.released.samples FOLDER` writes a release's set."""

import collections
import functools
import importlib
import io
import pickle
import sys
import zipfile
from pathlib import Path

import jtorch as torch
from jtorch import checkpoint, distributions, nn, optim
from jtorch.nn import functional as F
from jtorch.nn.utils import parametrizations, prune
from jtorch.utils import data

Pair = collections.namedtuple("Pair", "left right")

NAMESPACES = """
amp autograd autograd.functional checkpoint cuda distributed distributed.checkpoint distributions
distributions.transforms engine fft func interop linalg nn nn.attention nn.functional nn.init
nn.modules.module nn.utils nn.utils.rnn optim optim.lr_scheduler overrides profiler serialization
sparse special utils.data
"""
# What those modules import for their own use.
NOT_OFFERED = {"legacy_sparse", "legacy_types", "linalg_cross", "matrix_product", "normalized"}


def state():
    grid = torch.arange(12.0).view(3, 4)
    return {
        "grid": grid,
        "column": grid[:, 1],
        "big": torch.tensor([2**40 + 1]),
        "half": torch.tensor([0.5, -3], dtype=torch.bfloat16),
        "empty": torch.zeros(0, 2),
        "nested": {7: (1.5, "text", [None, torch.tensor(True)])},
    }


def public_callables():
    """Return the functions, classes and methods of Tensor, by their names below `jtorch`."""
    owners = {f"{name}.": importlib.import_module(f"jtorch.{name}") for name in NAMESPACES.split()}
    found = {}
    for prefix, owner in {"": torch, "Tensor.": torch.Tensor, **owners}.items():
        for name in getattr(owner, "__all__", dir(owner)):
            obj = getattr(owner, name)
            is_ours = callable(obj) and (getattr(obj, "__module__", "") or "").startswith("jtorch")
            if is_ours and name not in NOT_OFFERED and not name.startswith("_"):
                found[prefix + name] = obj
    return found


def ramp(*shape):
    return torch.linspace(-1, 2, torch.Size(shape).numel()).view(shape)


def filled(module):
    with torch.no_grad():
        for tensor in module.parameters():
            tensor.copy_(ramp(*tensor.shape))
    return module.eval()


def double_output(module, inputs, output):
    return output * 2


def note_load(*arguments):
    pass


class Tagged(torch.Tensor):
    pass


def tensors():
    noted = ramp(2).requires_grad_()
    noted.note = "kept"
    return [
        *(state(), noted, ramp(2).as_subclass(Tagged), nn.Parameter(ramp(2, 2).t())),
        *(torch.tensor([1 + 2j]).conj(), torch.empty(2, 3, device="meta"), ramp(2).expand(2, 2)),
        *(ramp(2).storage(), ramp(2).untyped_storage(), nn.UninitializedParameter()),
        torch.sparse_coo_tensor([[0, 2, 0]], [1.0, 2.0, 4.0], (3,)),
        torch.sparse_coo_tensor([[1]], [1.0], (3,)).coalesce(),
    ]


def use_tensors(found):
    found[0]["grid"].add_(1)
    return repr(found), [type(each) for each in found[:4]], found[1].note, found[7].tolist()


def functions():
    module = nn.Module()
    module.steps = [torch.tanh, F.gelu, functools.partial(F.softmax, dim=0), torch.special.expit]
    module.steps += [torch.fft.fftshift, torch.Tensor.neg, torch.Tensor.cpu, torch.linalg.norm]
    return module


def hooked():
    module = filled(nn.Linear(4, 1))
    module.handles = [
        module.register_forward_hook(double_output),
        module.register_load_state_dict_pre_hook(note_load),
        module.weight.register_hook(torch.neg),
    ]
    return module


def use_hooks(module):
    before = module(ramp(4))
    module.load_state_dict(module.state_dict())
    for handle in module.handles:
        handle.remove()
    return before, module(ramp(4))


def layers():
    return [
        filled(nn.Sequential(nn.Conv1d(4, 2, 3), nn.BatchNorm1d(2), nn.GELU(), nn.MaxPool1d(2))),
        filled(nn.TransformerEncoderLayer(4, 2, 4, activation="gelu")),
        filled(nn.GRU(4, 2)),
        filled(parametrizations.weight_norm(nn.Linear(4, 2))),
        prune.l1_unstructured(filled(nn.Linear(4, 2)), "weight", 1),
    ]


def training():
    model = filled(nn.Linear(2, 1))
    optimizers = [optim.AdamW(model.parameters(), 0.1), optim.Adafactor(model.parameters())]
    schedules = optim.lr_scheduler
    warm_up = schedules.LinearLR(optimizers[0], total_iters=2)
    decay = schedules.CosineAnnealingLR(optimizers[0], 5)
    schedulers = [
        schedules.SequentialLR(optimizers[0], [warm_up, decay], [2]),
        schedules.OneCycleLR(optimizers[1], 0.1, 9, cycle_momentum=False),
    ]
    train((model, optimizers, schedulers))
    return model, optimizers, schedulers


def train(parts):
    model, optimizers, schedulers = parts
    for _ in range(2):
        model.zero_grad()
        model(ramp(2)).square().sum().backward()
        for each in (*optimizers, *schedulers):
            each.step()
    return model.weight, [each.get_last_lr() for each in schedulers]


def generator():
    made = torch.Generator().manual_seed(3)
    torch.rand(5, generator=made)
    return made


def descriptors():
    options = torch.TensorOptions().dtype(torch.float64).device("cuda", 1).requires_grad(True)
    constants = torch.bfloat16, torch.sparse_coo, torch.channels_last, torch.device("cuda", 1)
    enums = nn.attention.SDPBackend.MATH, torch.distributed.ReduceOp.SUM
    return [options, torch.Size([2, 3]), torch.FloatTensor, *constants, *enums]


def results():
    packed = nn.utils.rnn.pack_sequence([ramp(2), ramp(1)])
    missing = nn.Linear(1, 1).load_state_dict({}, strict=False)
    return [ramp(2, 2).max(0), torch.linalg.slogdet(torch.eye(2)), packed, missing]


def probabilities():
    normal = distributions.Normal(ramp(2), 2.0)
    chain = [distributions.AffineTransform(1.0, 2.0).inv, distributions.ExpTransform()]
    return [
        distributions.Independent(normal, 1),
        distributions.Categorical(logits=ramp(3)),
        distributions.Gamma(2.0, 3.0),
        distributions.TransformedDistribution(normal, distributions.ComposeTransform(chain)),
    ]


def loader():
    table = data.TensorDataset(ramp(4, 2))
    return data.DataLoader(data.Subset(table, [3, 1, 0]), batch_size=2)


# How to make each object, and how to use it for a result that shows it to be whole.
OBJECTS = {
    "tensors": (tensors, use_tensors),
    "functions": (functions, lambda m: functools.reduce(lambda x, f: f(x), m.steps, ramp(4))),
    "hooks": (hooked, use_hooks),
    "layers": (layers, lambda found: [layer(ramp(1, 4, 4)) for layer in found]),
    "training": (training, train),
    "generator": (generator, lambda found: torch.rand(3, generator=found)),
    "descriptors": (descriptors, lambda found: (repr(found), found == descriptors())),
    "results": (results, repr),
    "distributions": (probabilities, lambda found: [d.log_prob(torch.ones(2)) for d in found]),
    "loader": (loader, list),
}


def torch_saved(obj):
    torch.save(obj, file := io.BytesIO())
    return file.getvalue()


# How to write an object as bytes, and how to read it back.
CODECS = {
    "pickle2": (functools.partial(pickle.dumps, protocol=2), pickle.loads),
    "pickle5": (functools.partial(pickle.dumps, protocol=5), pickle.loads),
    "pt": (torch_saved, lambda saved: torch.load(io.BytesIO(saved), weights_only=False)),
}


def can_pickle(obj):
    try:
        return pickle.loads(pickle.dumps(obj)) is obj
    except (AttributeError, pickle.PicklingError):
        return False


def write_files(folder):
    torch.save(state(), folder / "zip.pt")
    torch.save(state(), folder / "legacy.pt", _use_new_zipfile_serialization=False)
    torch.save({"column": state()["column"]}, folder / "flat.safetensors")
    checkpoint.save(state(), folder / "directory")
    module = nn.Sequential(nn.Linear(2, 1), nn.ReLU())
    for parameter in module.parameters():
        nn.init.ones_(parameter)
    torch.save(module, folder / "module.pt")
    manager = checkpoint.Manager(folder / "run", keep_last=1, keep_best=1, mode="min")
    for step, metric in enumerate([0.9, 0.1, 0.5], 1):
        manager.save(Pair(torch.tensor(step), "step"), step, metric=metric)


def write_objects(folder):
    callables = {name: obj for name, obj in public_callables().items() if can_pickle(obj)}
    objects = {name: make() for name, (make, _) in OBJECTS.items()}
    with zipfile.ZipFile(folder / "objects.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for codec, (write, _) in CODECS.items():
            for name, obj in {**objects, "callables": callables}.items():
                archive.writestr(f"{name}.{codec}", write(obj))
    names = "descriptors", "functions", "generator", "hooks", "results"
    checkpoint.save({name: objects[name] for name in names}, folder / "objects")


if __name__ == "__main__":
    from tests.released import samples  # So that its classes are not saved as those of __main__.

    (target := Path(sys.argv[1])).mkdir()
    samples.write_files(target)
    samples.write_objects(target)
