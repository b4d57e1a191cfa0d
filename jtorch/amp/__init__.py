"""Mixed precision."""

from typing import TYPE_CHECKING

from jtorch.amp.autocast_mode import autocast as autocast
from jtorch.amp.autocast_mode import custom_bwd as custom_bwd
from jtorch.amp.autocast_mode import custom_fwd as custom_fwd
from jtorch.amp.autocast_mode import is_autocast_available as is_autocast_available
from jtorch.amp.grad_scaler import GradScaler as GradScaler

if TYPE_CHECKING:  # Pyright does not see the submodules that an import binds.
    from jtorch.amp import autocast_mode as autocast_mode
    from jtorch.amp import grad_scaler as grad_scaler
