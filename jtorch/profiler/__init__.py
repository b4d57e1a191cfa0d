"""Times what the engine runs: ops on their own, fused programs, traces and compiles."""

from jtorch._core.naming import publish as _publish
from jtorch.profiler._profile import ProfilerAction as ProfilerAction
from jtorch.profiler._profile import ProfilerActivity as ProfilerActivity
from jtorch.profiler._profile import profile as profile
from jtorch.profiler._profile import schedule as schedule
from jtorch.profiler._profile import supported_activities as supported_activities
from jtorch.profiler._profile import tensorboard_trace_handler as tensorboard_trace_handler
from jtorch.profiler._recording import record_function as record_function

_publish(__name__)
