import re
from pathlib import Path

import nbformat
import pytest

NOTEBOOKS = sorted(Path(__file__).parents[2].glob("notebooks/*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_as_one_clean_run_with_a_plot(path):
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    plots = [output.get("data", {}).pop("image/png", None) for output in outputs]
    assert any(plots)
    assert not [each for each in outputs if "traceback" in each or each.get("name") == "stderr"]
    assert not re.findall(r"(?<![\w<])/\w+/[\w/.-]+", str(outputs)), "a path of this machine"
