import re
import runpy
import sys
from pathlib import Path

import jtorch as torch

EXAMPLES = Path(__file__).parent.parent / "examples"


def test_digits_trains_on_fused_programs_and_reloads(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["digits.py", "--checkpoint", str(tmp_path / "digits.pt")])
    with torch.engine.report() as report:
        runpy.run_path(str(EXAMPLES / "digits.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert float(re.search(r"accuracy on \S+ ([\d.]+)%", printed)[1]) >= 97
    assert "same predictions: True" in printed
    assert report.total.counts["fused"] > 100
