"""Serves the private names that jtorch 0.1.0 wrote into pickles, wherever their objects are now.

Both tables lead only to public names and to `jtorch._stable`, so moving code does not change them.
Every path is below `jtorch`.
"""

import functools
import pkgutil
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

#: The old modules whose objects each namespace offers under the same names. The first match counts.
MODULES = {
    "nn.functional": """
        _ops.nn.activation _ops.nn.attention _ops.nn.classification _ops.nn.convolution _ops.nn.ctc
        _ops.nn.distance _ops.nn.dropout _ops.nn.embedding _ops.nn.linear _ops.nn.margins
        _ops.nn.multihead _ops.nn.normalization _ops.nn.padding _ops.nn.patches _ops.nn.pooling
        _ops.nn.regression _ops.nn.resizing _ops.nn.sampling _ops.nn.softmax _ops.nn.unpooling
        _ops.nn.vocabulary
    """,
    "linalg": """
        _ops.matrices.functions _ops.matrices.least_squares _ops.matrices.orthogonal
        _ops.matrices.solving _ops.matrices.spectral _ops.matrices.triangular
    """,
    "distributed.checkpoint": "distributed.checkpoint._transfer",
    "distributed.tensor": "_alias.placements",
    "fft": "_ops.fourier",
    "overrides": "overrides._guards overrides._protocol",
    "special": "_ops.special",
    "": """
        _core.promotion _core.state _ops.arithmetic _ops.assertions _ops.calculus _ops.comparison
        _ops.complex_numbers _ops.contractions _ops.creation _ops.cumulative _ops.deprecated
        _ops.distances _ops.division _ops.extrema _ops.foreach _ops.gathering _ops.histograms
        _ops.ingestion _ops.joining _ops.legacy _ops.logic _ops.matrices.orthogonal
        _ops.matrices.solving _ops.matrices.top_level _ops.matrices.triangular _ops.moments
        _ops.nn.activation _ops.nn.convolution _ops.nn.dropout _ops.nn.pooling _ops.nn.sampling
        _ops.nn.top_level _ops.norms _ops.operators _ops.ordering _ops.powers _ops.products
        _ops.random _ops.rearranging _ops.reductions _ops.rounding _ops.sampling _ops.scattering
        _ops.searching _ops.selection _ops.sparse.conversion _ops.spectrograms _ops.tapers
        _ops.targets _ops.transcendental _ops.trigonometry _ops.view_copies _ops.views
        _tensor.conversion _tensor.declare _tensor.gradients _tensor.members _tensor.printing
        _tensor.reading _tensor.storage _tensor.writes
    """,
    "Tensor": """
        _ops.creation _ops.legacy _ops.powers _ops.products _ops.random _ops.rearranging
        _ops.reductions _ops.sampling _ops.sparse.conversion _ops.views _tensor.conversion
        _tensor.gradients _tensor.members _tensor.reading _tensor.typed_storage _tensor.writes
    """,
}
#: Single objects, which take precedence.
OBJECTS = {
    "_alias.stand_ins.Region": "compiler.set_stance",
    "_alias.stand_ins.annotate": "jit.annotate",
    "_alias.stand_ins.matches_type": "jit.isinstance",
    "_alias.stand_ins.never": "jit.is_scripting",
    "_alias.stand_ins.nothing": "compiler.reset",
    "_alias.stand_ins.unchanged": "jit.script",
    "_core.options.Chosen": "_stable.ChosenOptions",
    "_core.options._holding": "_stable.rebuild_options",
    "_engine.queue.flush": "engine.flush",
    "_ops.legacy._type": "Tensor.type",
    "_ops.nn.attention.SDPBackend": "nn.attention.SDPBackend",
    "_ops.nn.softmax._log_softmax": "log_softmax",
    "_ops.nn.softmax._softmax": "softmax",
    "_ops.norms.vector_norm": "linalg.vector_norm",
    "_ops.products.linalg_cross": "linalg.cross",
    "_ops.selection._where_method": "Tensor.where",
    "_ops.sparse.forms.matrix_product": "spmm",
    "_ops.sparse.tensor._restored": "_stable.rebuild_sparse_tensor",
    "_ops.transcendental._polygamma": "Tensor.polygamma",
    "_tensor.copying._rebuild": "_stable.rebuild_tensor",
    "_tensor.gradients._backward": "Tensor.backward",
    "_tensor.gradients.backward": "autograd.backward",
    "_tensor.graph.RemovableHook": "_stable.TensorHookHandle",
}

_OFFERED = set(" ".join(MODULES.values()).split())
_OLD_MODULES = _OFFERED | {old.rpartition(".")[0] for old in OBJECTS}


def serve_moved_names() -> None:
    """Make each old module importable, and add the names that it has lost if it still exists."""
    finder = _Finder()
    for path in _OLD_MODULES:
        if (module := sys.modules.get(f"jtorch.{path}")) and _may_lack_names(path, module):
            finder.exec_module(module)
    sys.meta_path.append(finder)


def _may_lack_names(path: str, module: ModuleType) -> bool:
    """A `__getattr__` slows every read of a module's attributes, so few modules should have one."""
    listed = [old.rpartition(".") for old in OBJECTS]
    has_lost_one = any(
        module_path == path and name not in vars(module) for module_path, _, name in listed
    )
    return has_lost_one or path in _OFFERED


def _find(path: str, name: str) -> Any:
    if moved := OBJECTS.get(f"{path}.{name}"):
        return pkgutil.resolve_name(f"jtorch.{moved}")
    for namespace, paths in MODULES.items():
        if path in paths.split() and not name.startswith("__"):
            found = getattr(pkgutil.resolve_name(f"jtorch.{namespace}".rstrip(".")), name, None)
            if callable(found):
                return found
    raise AttributeError(f"module 'jtorch.{path}' has no attribute '{name}'")


class _Finder:
    """Makes the old modules that no longer exist, and the packages above them."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not any(f"jtorch.{old}.".startswith(f"{name}.") for old in _OLD_MODULES):
            return None
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = functools.partial(_find, module.__name__.partition(".")[2])
