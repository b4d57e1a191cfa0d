"""Reads a notebook's cell, which may use IPython's syntax, as Python."""

import ast
import difflib

from jtorch._core.extras import missing_extra

# These run their argument, or the rest of their cell, as Python.
_PYTHON_MAGICS = ("capture", "debug", "prun", "time", "timeit")


def parse_cell(text: str) -> ast.Module:
    """Return a cell's tree, with the code inside its magics, and with the cell's line numbers."""
    try:
        from IPython.core.inputtransformer2 import TransformerManager
    except ImportError:
        return _parse_plainly(text)
    lines = text.splitlines()
    first = next((at for at, line in enumerate(lines) if line.strip()), 0)
    if text.lstrip().startswith("%%") and lines[first].split()[0][2:] in _PYTHON_MAGICS:
        return ast.increment_lineno(parse_cell("\n".join(lines[first + 1 :])), first + 1)
    source = TransformerManager().transform_cell(text)
    numbers = _line_numbers(source.splitlines(), lines)
    try:
        tree = _Magics().visit(ast.parse(source, "cell"))
    except SyntaxError as error:
        error.lineno = numbers.get(error.lineno or 1, error.lineno)
        raise
    for node in ast.walk(tree):
        if hasattr(node, "lineno"):
            node.lineno = numbers.get(node.lineno, node.lineno)
    return tree


def _line_numbers(new: list[str], old: list[str]) -> dict[int, int]:
    """Return where each line came from. IPython drops and joins some."""
    blanks = next((at for at, line in enumerate(old) if line.strip()), 0)
    runs = difflib.SequenceMatcher(None, new, old[blanks:], autojunk=False).get_opcodes()
    return {
        line + 1: blanks + origin + line - start + 1
        for _, start, stop, origin, _ in runs
        for line in range(start, stop)
    }


class _Magics(ast.NodeTransformer):
    """Replaces a line such as `%time y = f(x)` with the Python that it runs."""

    def visit_Expr(self, node: ast.Expr) -> ast.stmt | list[ast.stmt]:
        match node.value:
            case ast.Call(
                ast.Attribute(attr="run_line_magic"),
                [ast.Constant(name), ast.Constant(str(argument))],
            ) if name in _PYTHON_MAGICS:
                words = argument.split(" ")
                for start in range(len(words)):  # Options come before the code.
                    try:
                        found = ast.parse(" ".join(words[start:]))
                    except SyntaxError:
                        continue
                    return ast.increment_lineno(found, node.lineno - 1).body or node
        return node


def _parse_plainly(text: str) -> ast.Module:
    """Without IPython, leave out the cells of other languages and the lines of magics."""

    def without_magic(line: str) -> str:
        indent = line[: len(line) - len(line.lstrip())]
        return f"{indent}pass" if line.lstrip().startswith(("%", "!")) else line

    if text.startswith("%%") and text.split()[0][2:] not in _PYTHON_MAGICS:
        text = ""
    try:
        return ast.parse("\n".join(map(without_magic, text.splitlines())), "cell")
    except SyntaxError as error:
        error.msg += f". {missing_extra('notebooks', 'Syntax beyond Python', 'IPython')}"
        raise
