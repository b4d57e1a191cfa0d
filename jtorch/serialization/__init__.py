"""Reads and writes PyTorch's checkpoint files and safetensors."""

from jtorch._core.naming import publish as _publish
from jtorch.serialization._allow_list import add_safe_globals as add_safe_globals
from jtorch.serialization._allow_list import clear_safe_globals as clear_safe_globals
from jtorch.serialization._allow_list import get_safe_globals as get_safe_globals
from jtorch.serialization._allow_list import safe_globals as safe_globals
from jtorch.serialization._describe import describe as describe
from jtorch.serialization._describe import (
    get_unsafe_globals_in_checkpoint as get_unsafe_globals_in_checkpoint,
)
from jtorch.serialization._errors import DamagedFileError as DamagedFileError
from jtorch.serialization._errors import SourceChangeWarning as SourceChangeWarning
from jtorch.serialization._load import load as load
from jtorch.serialization._locations import default_restore_location as default_restore_location
from jtorch.serialization._locations import location_tag as location_tag
from jtorch.serialization._save import DEFAULT_PROTOCOL as DEFAULT_PROTOCOL
from jtorch.serialization._save import save as save
from jtorch.serialization._zip import get_crc32_options as get_crc32_options
from jtorch.serialization._zip import set_crc32_options as set_crc32_options

_publish(__name__)
