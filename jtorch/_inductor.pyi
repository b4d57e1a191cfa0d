"""Written by tools/generate.py from the declarations. Do not edit."""
# mypy: disable-error-code="misc, overload-overlap, override"

from typing import Any

config: Any
cudagraph_mark_step_begin: Any
