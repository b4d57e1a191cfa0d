import gzip
import json

import pytest

import jtorch
from jtorch import profiler
from jtorch.profiler import ProfilerAction, profile, record_function, schedule


def test_ops_are_counted_by_name_and_shape_inside_their_region():
    small, large = jtorch.ones(2), jtorch.ones(300, 300)
    before = large.tanh()
    with jtorch.engine.mode("host"), profile(record_shapes=True, profile_memory=True) as found:
        with record_function("both"):
            results = [small.sin(), small.sin(), large.sin()]
        results.append(before.cos())
    events = {event.key: event for event in found.key_averages()}
    assert [events[name].count for name in ("sin", "cos", "both")] == [3, 1, 1]
    assert "tanh" not in events
    assert events["sin"].memory_usage == sum(each.nbytes for each in results[:3])
    own, inside = events["both"].self_cpu_time_total, events["sin"].cpu_time_total
    assert own >= 0 and own + inside <= events["both"].cpu_time_total + 1e-3
    by_shape = [(e.input_shapes, e.count) for e in found.key_averages(True) if e.key == "sin"]
    assert by_shape == [([[2]], 2), ([[300, 300]], 1)]
    header, first, total = found.key_averages().table("count", row_limit=1).splitlines()
    assert header.startswith("Name") and total.startswith("Self CPU time total")
    assert first.split()[-1] == str(max(event.count for event in events.values()))


def test_a_fused_program_is_one_event_that_names_its_ops():
    x = jtorch.ones(3, device="cuda")
    with jtorch.engine.mode("fused"), profile(with_stack=True) as found:
        x.sin().cos().tolist()
    (event,) = [event for event in found.events() if event.device_time_total]
    assert event.name.startswith("fused") and event.name.endswith("sin, cos")
    assert event.stack[0].startswith(__file__)


def test_a_schedule_writes_a_trace_of_each_cycle(tmp_path):
    plan = schedule(skip_first=1, wait=1, warmup=1, active=2, repeat=2)
    assert [plan(step).value for step in range(10)] == [0, 0, 1, 2, 3, 0, 1, 2, 3, 0]
    handler = profiler.tensorboard_trace_handler(tmp_path / "traces", use_gzip=True)
    with profile(schedule=plan, on_trace_ready=handler) as found:
        for step in range(12):
            with record_function(str(step)):
                pass
            found.step()
    assert found.current_action is ProfilerAction.NONE
    traces = [json.loads(gzip.decompress(f.read_bytes())) for f in sorted(tmp_path.glob("*/*"))]
    assert [[e["name"] for e in t["traceEvents"]] for t in traces] == [["3", "4"], ["7", "8"]]


def test_the_older_interface_and_a_decorated_function():
    work = jtorch.autograd.profiler.record_function("work")(lambda: jtorch.ones(2).exp())
    with jtorch.autograd.profiler.profile(enabled=False) as off:
        with jtorch.autograd.profiler.profile(use_cuda=False) as on:
            work()
        work()
    assert off is None
    assert [event.name for event in on.function_events].count("work") == 1
    assert "work" in str(on)


def test_mistakes_raise():
    with pytest.raises(RuntimeError, match="already enabled"), profile(), profile():
        pass
    with pytest.raises(ValueError, match="cannot sort by"):
        profile().key_averages().table(sort_by="speed")
    with pytest.raises(NotImplementedError, match="with_flops"):
        profile(with_flops=True)


@pytest.mark.skipif(not jtorch.cuda.is_available(), reason="needs a GPU, real or virtual")
@pytest.mark.parametrize(
    ("activity", "timed"), [("CPU", {"sin": False, "cos": False}), ("CUDA", {"cos": True})]
)
def test_activities_choose_the_events_and_their_device_times(activity, timed):
    here, there = jtorch.ones(2), jtorch.ones(2, device="cuda")
    with (
        jtorch.engine.mode("op"),
        profile(activities=[profiler.ProfilerActivity[activity]]) as found,
    ):
        here.sin().tolist()
        there.cos().tolist()
    events = [each for each in found.events() if each.name in ("sin", "cos")]
    assert {each.name: each.device_time_total > 0 for each in events} == timed
