"""How recorded work is run, and a way to watch it. Programs never need this for their results."""

from jtorch._core.naming import publish as _publish
from jtorch.engine.control import flush as flush
from jtorch.engine.control import mode as mode
from jtorch.engine.reports import Report as Report
from jtorch.engine.reports import report as report

_publish(__name__)
