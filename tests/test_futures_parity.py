import threading

import pytest

from tests.helpers import assert_close, both


def outcome(future):
    try:
        return future.wait()
    except Exception as error:
        return type(error).__name__, "oops" in str(error)


def test_callbacks_run_in_order_and_chain():
    def program(torch):
        future, seen = torch.futures.Future(), []
        future.add_done_callback(lambda done: seen.append(done.value() + 1))
        chained = future.then(lambda done: seen.append("then") or done.value() * 2)
        failed = future.then(lambda done: int("oops"))
        before = future.done(), chained.done()
        threading.Timer(0.01, future.set_result, [torch.ones(2)]).start()
        results = outcome(failed), outcome(chained), outcome(future.then(lambda done: 3))
        with pytest.raises(RuntimeError):
            future.set_result(1)
        return before, results, seen

    assert_close(*both(program))


def test_collected_futures_give_all_results_or_an_exception():
    def program(torch):
        first, second, failing = (torch.futures.Future() for _ in range(3))
        whole = torch.futures.collect_all([first, second])
        second.set_result(2)
        is_early = whole.done()
        first.set_result(1)
        failing.set_exception(ValueError("oops"))
        with pytest.raises(ValueError, match="oops"):
            torch.futures.wait_all([first, failing])
        results = [each.value() for each in whole.wait()]
        return is_early, results, torch.futures.wait_all([]), outcome(failing)

    assert_close(*both(program))
