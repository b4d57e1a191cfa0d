"""Compiles generated Python so that tracebacks and debuggers can show its lines."""

import linecache
from types import CodeType


def compile_with_source(text: str, file: str) -> CodeType:
    """Return a module's code. Its text stays in `linecache` until `forget_source` is called."""
    code = compile(text, file, "exec", dont_inherit=True)
    linecache.cache[file] = len(text), None, text.splitlines(keepends=True), file
    return code


def forget_source(file: str) -> None:
    """Free the text of generated code."""
    linecache.cache.pop(file, None)
