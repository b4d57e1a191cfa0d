"""Written by tools/generate.py from the declarations. Do not edit."""
# mypy: disable-error-code="misc, overload-overlap, override"

from typing import Any

active_fake_mode: Any
detect_fake_mode: Any
