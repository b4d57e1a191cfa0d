"""Finds the dotted `torch` names in a syntax tree, following imports through Python's scopes."""

import ast
from collections.abc import Iterable

_PACKAGES = ("torch", "jtorch")
# The `torch` name that each variable holds.
Aliases = dict[str, str]
_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


def uses_in(tree: ast.Module, aliases: Aliases) -> list[tuple[int, str]]:
    """Return each name with its line. `aliases` is updated, as running the tree would."""
    found: list[tuple[int, str]] = []
    _Scope(aliases, found).run(tree.body)
    return found


class _Scope(ast.NodeVisitor):
    """Visits statements in order. A variable that is assigned no longer holds an import."""

    def __init__(self, aliases: Aliases, found: list[tuple[int, str]]) -> None:
        self.aliases, self.found = aliases, found
        self.functions: list[_Function] = []

    def run(self, body: Iterable[ast.AST]) -> None:
        for node in body:
            self.visit(node)
        for function in self.functions:  # They run later, and see the scope as it ends.
            hidden = {each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)}
            inner = _Scope({k: v for k, v in self.aliases.items() if k not in hidden}, self.found)
            inner.run(function.body if isinstance(function.body, list) else [function.body])

    def _bind(self, variable: str, name: str, used: str, line: int) -> None:
        if name.partition(".")[0] in _PACKAGES:
            self.aliases[variable] = name
            self.found.append((line, used))
        else:
            self.aliases.pop(variable, None)

    def visit_Import(self, node: ast.Import) -> None:
        for each in node.names:
            root = each.name.partition(".")[0]
            self._bind(
                each.asname or root, each.name if each.asname else root, each.name, each.lineno
            )

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        for each in node.names:
            name = f"{'.' * node.level}{node.module}.{each.name}"
            self._bind(each.asname or each.name, name, name.removesuffix(".*"), each.lineno)

    def visit_Name(self, node: ast.Name) -> None:
        if not isinstance(node.ctx, ast.Load):
            self.aliases.pop(node.id, None)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        end = node if isinstance(node.ctx, ast.Load) else node.value  # It may add an attribute.
        parts: list[str] = []
        while isinstance(end, ast.Attribute):
            parts.insert(0, end.attr)
            end = end.value
        if parts and isinstance(end, ast.Name) and end.id in self.aliases:
            self.found.append((node.lineno, ".".join([self.aliases[end.id], *parts])))
        self.visit(end)

    def _visit_fields(self, node: ast.AST, names: str) -> None:
        for name in names.split():
            value = getattr(node, name, None)
            for each in value if isinstance(value, list) else [value]:
                if each is not None:
                    self.visit(each)

    def _visit_binding(self, node: ast.AST) -> None:
        self._visit_fields(node, "annotation value iter targets target ifs body orelse")

    visit_Assign = visit_AnnAssign = visit_NamedExpr = _visit_binding
    visit_For = visit_AsyncFor = visit_comprehension = _visit_binding

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> None:
        """What stands in for an import that failed does not hide it."""
        before = dict(self.aliases)
        self.aliases.pop(node.name or "", None)
        self.generic_visit(node)
        self.aliases |= before

    def _visit_function(self, node: _Function) -> None:
        self._visit_fields(node, "decorator_list args returns")
        self.aliases.pop(getattr(node, "name", ""), None)
        self.functions.append(node)

    visit_FunctionDef = visit_AsyncFunctionDef = visit_Lambda = _visit_function

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        inner = _Scope(dict(self.aliases), self.found)
        inner._visit_fields(node, "decorator_list bases keywords body")
        self.functions += inner.functions  # Methods do not see the class's variables.
        self.aliases.pop(node.name, None)

    def _visit_comprehension(self, node: ast.AST) -> None:
        children = list(ast.iter_child_nodes(node))
        inner = _Scope(dict(self.aliases), self.found)
        inner.run(sorted(children, key=lambda each: not isinstance(each, ast.comprehension)))

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _visit_comprehension
