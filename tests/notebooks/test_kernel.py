"""The habits of notebook users, in a real Jupyter kernel."""

import ast
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

TIMEOUT = 180

IMPORTS = """
import collections
import jtorch as torch
from jtorch import nn
from jtorch.utils.data import DataLoader, Dataset
"""

MODEL = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(4, 1)

    def forward(self, x):
        return self.layer(x) * {scale}

torch.manual_seed(0)
model, x = Net(), torch.randn(32, 4)
optimizer = torch.optim.Adam(model.parameters(), lr=0.05)

def step(x=x):
    optimizer.zero_grad()
    loss = (model(x) - x[:, :1]).square().mean()
    loss.backward()
    optimizer.step()
    return loss
"""

DATASET = """
Sample = collections.namedtuple("Sample", "x key")

class Powers(Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, key):
        return Sample(torch.full((4,), float(key ** {exponent})), key)

loader = DataLoader(Powers(), batch_size=2, num_workers=2)
"""


class Notebook:
    def __init__(self, manager, client):
        self.manager, self.client = manager, client

    def run(self, cell, interrupt_on_print=False):
        """Return what a cell displays, by MIME type."""
        shown = {}

        def receive(message):
            shown.update(message["content"].get("data", {}))
            if interrupt_on_print and "training" in message["content"].get("text", ""):
                self.manager.interrupt_kernel()

        reply = self.client.execute_interactive(
            cell, output_hook=receive, timeout=TIMEOUT, stop_on_error=False
        )["content"]
        expected = "KeyboardInterrupt" if interrupt_on_print else None
        assert reply.get("ename") == expected, "\n".join(reply.get("traceback", []))
        return shown

    def value(self, cell):
        return ast.literal_eval(self.run(cell)["text/plain"])


@pytest.fixture(scope="module")
def notebook():
    manager, client = start_new_kernel(TIMEOUT, cwd=str(Path(__file__).parents[2]))
    try:
        opened = Notebook(manager, client)
        opened.run(IMPORTS)
        yield opened
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


def test_a_redefined_class_takes_effect_after_the_old_one_was_compiled(notebook):
    outputs = []
    for scale in (1, 2):
        notebook.run(MODEL.format(scale=scale))
        outputs.append(notebook.value("torch.compile(model)(x).sum().item()"))
    assert outputs[1] == pytest.approx(2 * outputs[0]) and outputs[0]


def test_rerunning_a_cell_repeats_its_training(notebook):
    cell = MODEL.format(scale=1) + "[step().item() for _ in range(200)]"
    first, second = notebook.value(cell), notebook.value(cell)
    assert first[-1] < first[0] / 1000
    assert second == pytest.approx(first, abs=1e-5)


def test_workers_use_the_latest_definition_of_a_notebook_class(notebook):
    for exponent, expected in (2, [[0, 1], [4, 9]]), (3, [[0, 1], [8, 27]]):
        notebook.run(DATASET.format(exponent=exponent))
        assert notebook.value("[batch.x[:, 0].tolist() for batch in loader]") == expected
        assert notebook.value("type(next(iter(loader))) is Sample")


@pytest.mark.parametrize("epoch", ["step()", "[step(batch.x) for batch in loader]"])
def test_training_goes_on_after_interrupts(notebook, epoch):
    notebook.run(MODEL.format(scale=1) + DATASET.format(exponent=1))
    for _ in range(3):
        cell = f"{epoch}\nprint('training', flush=True)\nwhile True: {epoch}"
        notebook.run(cell, interrupt_on_print=True)
    assert notebook.value("[batch.key.tolist() for batch in loader]") == [[0, 1], [2, 3]]
    assert notebook.value("min(step().item() for _ in range(500))") < 1e-3


def test_a_model_displays_as_a_tree(notebook):
    shown = notebook.run(MODEL.format(scale=1) + "model")
    assert "<details" in shown["text/html"] and "5 parameters" in shown["text/html"]


def test_a_report_names_the_cell_and_line_that_read_a_value(notebook):
    shown = notebook.run("with torch.engine.report() as r:\n  torch.ones(999).cos().tolist()\nr")
    assert f"In[{notebook.value('len(In) - 2')}]:2" in shown["text/html"]


def test_completion_offers_names_that_are_imported_on_first_use(notebook):
    reply = notebook.client.complete("torch.sa", reply=True, timeout=TIMEOUT)
    assert any(match.endswith("save") for match in reply["content"]["matches"])
