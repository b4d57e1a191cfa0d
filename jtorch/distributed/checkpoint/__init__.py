"""Checkpoints that all ranks save together, and that any number of ranks can load."""

from typing import TYPE_CHECKING, Any

from jtorch._core.lazy import submodule as _submodule
from jtorch._core.naming import publish as _publish
from jtorch.distributed.checkpoint._arguments import *
from jtorch.distributed.checkpoint._loading import *
from jtorch.distributed.checkpoint._saving import *

if TYPE_CHECKING:
    from jtorch.distributed.checkpoint import default_planner as default_planner
    from jtorch.distributed.checkpoint import format_utils as format_utils
    from jtorch.distributed.checkpoint import state_dict as state_dict
    from jtorch.distributed.checkpoint import stateful as stateful
else:

    def __getattr__(name: str) -> Any:
        return _submodule(__name__, name)


_publish(__name__)
