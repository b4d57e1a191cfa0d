"""Sphinx's settings. The source folder is the project's root, so that it holds the notebooks."""

import ast
import functools
import inspect
import sys
from pathlib import Path

project = html_title = "jtorch"
root_doc = "docs/index"
include_patterns = ["docs/*.md", "docs/api/*.rst", "notebooks/*.ipynb"]
exclude_patterns = [".*"]
templates_path = [str(Path(__file__).with_name("templates"))]
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]

html_theme = "furo"
html_show_copyright = html_copy_source = False
myst_heading_anchors = 3
nb_execution_mode = "off"  # `nox -s notebooks` runs them.

default_role = "code"
add_module_names = toc_object_entries = False
autodoc_typehints = "none"
napoleon_custom_sections = ["Shape"]
napoleon_use_ivar = True


@functools.cache
def _plain_imports(name):
    """Return the names that a module imports for its own use: neither by `*` nor as `x as x`."""
    module = sys.modules[name]
    return {
        alias.asname or alias.name
        for node in ast.walk(ast.parse(inspect.getsource(module)))
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.asname != alias.name
    } - set(vars(module).get("__all__", ()))


def _is_foreign(app, kind, name, member, skip, options):
    page = app.env.current_document.autodoc_module
    if skip or kind != "module" or not page:
        return skip
    return name in _plain_imports(page)


def setup(app):
    app.connect("autodoc-skip-member", _is_foreign)
