"""The rules between layers that import-linter cannot see. Its own are in pyproject.toml."""

import ast
import sys
import tomllib

import pytest

import jtorch
from tests.helpers import ROOT

PACKAGE = ROOT / "jtorch"
# The docstring of `jtorch._tensor` explains the first set. The second is PyTorch's own.
INTERFACE = {"_spec", "_grad", "_host", "_read", "_history", "_assign", "_rebind"}
PYTORCHS = {"_base", "_indices", "_is_view", "_make_subclass", "_nnz", "_values", "_version"}
UPPER = ("distributed/checkpoint/", "distributed/fsdp/", "distributed/algorithms/_checkpoint/")
UNSTABLE_JAX = ("jaxlib", "jax._", "jax.core", "jax.experimental", "jax.extend", "jax.interpreters")


@pytest.fixture(scope="module")
def sources():
    files = sorted(PACKAGE.rglob("*.py"))
    return {file.relative_to(PACKAGE): ast.parse(file.read_bytes()) for file in files}


def dotted_names(tree):
    """Yield what a module imports, and each `name.attribute` in it."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            yield f"{node.value.id}.{node.attr}"


def members_used(statement):
    """Yield the attributes that code names, other than those of a class's own instance."""
    is_class = isinstance(statement, ast.ClassDef)
    owns_self = is_class and not any("Tensor" in ast.unparse(base) for base in statement.bases)
    for node in ast.walk(statement):
        if isinstance(node, ast.Attribute):
            if not (owns_self and getattr(node.value, "id", None) == "self"):
                yield node.attr
        elif isinstance(node, ast.Call):
            function = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
            if function in ("attrgetter", "getattr", "setattr"):
                texts = (str(each.value) for each in node.args if isinstance(each, ast.Constant))
                yield from (text.partition(".")[0] for text in texts)


def test_layers_above_the_tensor_use_only_its_listed_members(sources):
    members = {*dir(jtorch.Tensor), *dir(jtorch.UntypedStorage)} - {"_replace"}  # A namedtuple's.
    private = {name for name in members if name.startswith("_") and not name.endswith("__")}
    unlisted = private - INTERFACE - PYTORCHS
    assert private > INTERFACE | PYTORCHS and "_storage" in unlisted
    assert all(f"`{name}" in jtorch._tensor.__doc__ for name in INTERFACE)
    assert not {
        f"{path}: {name}"
        for path, tree in sources.items()
        if path.parts[0] not in ("_core", "_engine", "_tensor")
        for statement in tree.body
        for name in members_used(statement)
        if name in unlisted
    }


def test_a_name_from_the_top_level_namespace_comes_from_a_lower_layer(sources):
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]
    (layers,) = (each["layers"] for each in contracts["contracts"] if each.get("id") == "packages")
    depths = {name: depth for depth, line in enumerate(layers) for name in line.split(" | ")}
    providers = {name: name for name in depths}
    for node in ast.walk(ast.parse((PACKAGE / "__init__.py").read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("jtorch."):
            names = [alias.name for alias in node.names]
            if names == ["*"]:
                names = getattr(sys.modules[node.module], "__all__", ())
            providers |= dict.fromkeys(names, node.module.split(".")[1])
    upward = set()
    for path, tree in sources.items():
        user = path.parts[0].removesuffix(".py")
        if user in ("__init__", "_tensor") or path.as_posix().startswith(UPPER):
            continue
        for package, _, name in (each.partition(".") for each in dotted_names(tree)):
            provider = providers.get(name, user) if package == "jtorch" else user
            if provider != user and depths[provider] <= depths[user]:
                upward.add(f"{path}: jtorch.{name}")
    assert not upward


def test_only_the_platform_package_names_an_unstable_part_of_jax(sources):
    assert not {
        f"{path}: {name}"
        for path, tree in sources.items()
        if path.parts[:2] != ("_engine", "platform")
        for name in dotted_names(tree)
        if name.startswith(UNSTABLE_JAX)
    }
