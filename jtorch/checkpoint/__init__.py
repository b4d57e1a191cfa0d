"""Checkpoint directories on Orbax: atomic, asynchronous, and managed by step."""

from jtorch._core.naming import publish as _publish
from jtorch.checkpoint._background import PendingSave as PendingSave
from jtorch.checkpoint._background import wait as wait
from jtorch.checkpoint._functions import async_save as async_save
from jtorch.checkpoint._functions import load as load
from jtorch.checkpoint._functions import save as save
from jtorch.checkpoint._manager import Manager as Manager

_publish(__name__)
