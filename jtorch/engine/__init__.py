"""How recorded work is run, and a way to watch it. Programs never need this for their results."""

from jtorch._engine.queue import flush as flush
from jtorch.engine.control import mode as mode
from jtorch.engine.reports import Report as Report
from jtorch.engine.reports import report as report
