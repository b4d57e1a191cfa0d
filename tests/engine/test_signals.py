"""Signal handlers may read tensors, save them or raise, between any two lines."""

from tests.helpers import TRAINING, linux_only, script

pytestmark = linux_only


def test_saving_from_a_sigterm_handler(tmp_path):
    script(tmp_path, TRAINING, """
        saved = []
        def on_preemption(*_):
            torch.save(model.state_dict(), "last.pt"); saved.append(True)
        signal.signal(signal.SIGTERM, on_preemption)
        for _ in range(60):
            saved.clear()
            threading.Timer(random.uniform(0.002, 0.01), os.kill, (os.getpid(), 15)).start()
            while not saved: step()
            step()
        """)  # fmt: skip


def test_training_under_a_sampling_profilers_timer(tmp_path):
    script(tmp_path, """
        model = nn.Sequential(nn.Linear(200, 200), nn.ReLU(), nn.Linear(200, 5000))
        optimizer = torch.optim.SGD(model.parameters(), 0.01)
        x, y = torch.randn(700, 200), torch.randint(5000, (700,))
        signal.signal(signal.SIGPROF, lambda *_: None)
        signal.setitimer(signal.ITIMER_PROF, 0.004, 0.004)
        for _ in range(60):
            optimizer.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward()
            optimizer.step(); loss.item()
        signal.setitimer(signal.ITIMER_PROF, 0)
        """)  # fmt: skip


def test_a_handler_may_exit_while_garbage_is_collected(tmp_path):
    script(tmp_path, """
        import gc
        torch.ones(2).sum().item()
        signal.signal(signal.SIGALRM, lambda *_: sys.exit())
        dropped = []
        sys.unraisablehook = dropped.append
        gc.collect(); gc.freeze()
        for _ in range(200):
            try:
                signal.setitimer(signal.ITIMER_REAL, 1e-3)
                while not dropped: gc.collect(0)
            except SystemExit:
                pass
        assert not dropped
        """)  # fmt: skip


def test_a_handler_that_raises_costs_no_weights(tmp_path):
    script(tmp_path, TRAINING, """
        def on_alarm(*_): raise TimeoutError
        signal.signal(signal.SIGALRM, on_alarm)
        # Python drops an error that lands in a callback of the garbage collector.
        sys.unraisablehook = lambda _: signal.setitimer(signal.ITIMER_REAL, 1e-3)
        for _ in range(300):
            try:
                signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-4, 2e-3))
                while True: step()
            except TimeoutError:
                assert all(each.isfinite().all() for each in model.parameters())
        assert torch.is_grad_enabled() and step() < 0.1
        """)  # fmt: skip
