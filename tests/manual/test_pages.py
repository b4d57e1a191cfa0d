"""The Python examples of the manual run as they are, and the links of the README hold."""

import os
import re
import subprocess
import sys

import pytest

from tests.helpers import ROOT

EXAMPLE = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if EXAMPLE.search(page.read_text("utf-8"))
]


def as_script(page):
    """Return a page's examples in order, each on the lines that it has in the page."""
    parts = EXAMPLE.split(page.read_text("utf-8"))
    return "".join(
        "\n" + part if position % 2 else "\n" * part.count("\n")
        for position, part in enumerate(parts)
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_run_in_a_new_process(page, tmp_path):
    script = tmp_path / f"{page.stem}_page.py"
    script.write_text(as_script(page), "utf-8")
    # A reader has no virtual GPUs unless the page asks for them.
    environment = {k: v for k, v in os.environ.items() if k != "JTORCH_VIRTUAL_GPUS"}
    environment["PYTHONPATH"] = str(ROOT)
    subprocess.run([sys.executable, script], cwd=tmp_path, env=environment, timeout=300, check=True)


def test_the_readme_links_to_files_that_exist():
    """Sphinx checks the links of the other pages."""
    targets = re.findall(r"\]\(([^):#]+)[#)]", (ROOT / "README.md").read_text("utf-8"))
    assert targets and not [each for each in targets if not (ROOT / each).exists()]
