from tests.helpers import ROOT, python

# It needs no PyTorch. Its part takes 4 s on that side, 8 s with an empty cache and 1 s otherwise.
SCRIPT = """
import os, pathlib, sys
if sys.argv[1] == "fail":
    sys.exit(os.environ["WHY"])
mark = pathlib.Path(os.environ["JTORCH_CACHE_DIR"], "mark")
seconds = 4 if "jtorch" not in sys.modules else 1 if mark.exists() else 8
mark.touch()
print(f"timed {sys.argv[1]}: {seconds} s, CPU 2 s")
"""


def test_a_list_is_timed_on_three_sides_and_a_failure_is_reported(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/main.py").write_text(SCRIPT)
    (tmp_path / "list.txt").write_text(
        "# A comment.\nbad work WHY='no data here' main.py fail\n"
        "good work main.py 'a part'\nother work main.py x\n"
    )
    options = "--rounds=1", "--cpu", "-k", "bad|good"
    done = python(ROOT / "benchmarks/scripts.py", tmp_path / "list.txt", *options)
    assert "| good: a part | 4 s | 0.50 | 4.00 | 2 s | 1.00 | 1.00 |" in done.stdout
    assert "| **Worst** |  | **0.50** | **4.00** |" in done.stdout
    assert "| bad | **failed** (pytorch run: exit status 1) |" in done.stdout
    assert "other" not in done.stdout
    assert done.returncode == 1 and "no data here" in done.stderr
