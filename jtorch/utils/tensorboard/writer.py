"""The writer of event files."""

import functools
import os
from collections.abc import Callable
from typing import Any, NoReturn

from jtorch._core.extras import missing_extra
from jtorch._tensor import Tensor
from jtorch.utils._pytree import tree_map_only

try:
    import tensorboardX
except ImportError as error:
    raise missing_extra("tensorboard", "utils.tensorboard", "tensorboardX") from error

__all__ = ["FileWriter", "SummaryWriter"]

FileWriter = tensorboardX.FileWriter


class SummaryWriter(tensorboardX.SummaryWriter):
    """Writes scalars, histograms, images and more to an event file in `log_dir`."""

    def __init__(
        self,
        log_dir: str | os.PathLike[str] | None = None,
        comment: str = "",
        purge_step: int | None = None,
        max_queue: int = 10,
        flush_secs: int = 120,
        filename_suffix: str = "",
    ) -> None:
        folder = log_dir and os.fspath(log_dir)
        super().__init__(folder, comment, purge_step, max_queue, flush_secs, filename_suffix)
        self.log_dir = self.logdir

    def get_logdir(self) -> str:
        """Return the folder of the event files."""
        return self.log_dir

    def add_hparams(
        self,
        hparam_dict: dict[str, Any],
        metric_dict: dict[str, Any],
        *,
        run_name: str | None = None,
        global_step: int | None = None,
    ) -> None:
        """Record a run's settings and results."""
        super().add_hparams(*_as_arrays((hparam_dict, metric_dict)), run_name, global_step)

    def add_graph(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Raise NotImplementedError."""
        raise NotImplementedError("SummaryWriter.add_graph needs PyTorch's tracer.")


def _as_array(tensor: Tensor) -> Any:
    is_narrow = tensor.is_floating_point() and tensor.dtype.itemsize < 4
    array = (tensor.float() if is_narrow else tensor).numpy(force=True)
    return array.copy() if array.ndim else array.item()


def _as_arrays(arguments: Any) -> Any:
    return tree_map_only(Tensor, _as_array, arguments)


def _taking_tensors(add: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(add)
    def converting(self: SummaryWriter, *args: Any, **kwargs: Any) -> None:
        add(self, *_as_arrays(args), **_as_arrays(kwargs))

    return converting


for _name, _add in vars(tensorboardX.SummaryWriter).items():
    if _name.startswith("add_") and _name not in vars(SummaryWriter):
        setattr(SummaryWriter, _name, _taking_tensors(_add))
