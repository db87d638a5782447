"""Gather the source of some classes and of all that they use, to make a module of its own."""

import ast
import dataclasses
import inspect
import sys
import textwrap
from collections.abc import Mapping
from types import ModuleType
from typing import Any

_PACKAGE = __name__.partition(".")[0]


class SourceBundle:
    """The source of `entry` and of all that it names. `stand_ins` replace globals by name."""

    def __init__(self, stand_ins: Mapping[str, object], entry: str) -> None:
        self._stand_ins = stand_ins
        self._objects: dict[str, object] = {}
        self._imports: set[str] = set()
        self._constants: list[str] = []
        self._functions: list[ast.stmt] = []
        self._classes: dict[Any, dict[str, ast.stmt]] = {}
        self._attributes = {entry, "__call__", "__len__", "__getitem__"}

    def add(self, name: str, value: Any) -> None:
        value = self._stand_ins.get(name, value)
        if name in self._objects:
            assert self._objects[name] is value, f"two things are called {name}"
            return
        self._objects[name] = value
        if isinstance(value, ModuleType):
            alias = f" as {name}" * (name != value.__name__)
            self._imports.add(f"import {value.__name__}{alias}")
        elif isinstance(value, int | float | str | tuple | dict):
            self._constants.append(f"{name} = {value!r}")
        elif not value.__module__.startswith(_PACKAGE):
            alias = f" as {name}" * (name != value.__name__)
            self._imports.add(f"from {value.__module__} import {value.__name__}{alias}")
        elif isinstance(value, type):
            self.add("dataclass", dataclasses.dataclass)
            self._classes[value] = {}
        else:
            self._functions.append(self._function(value))

    def text(self) -> str:
        while self._add_named_methods():
            pass
        imports = sorted(self._imports, key=lambda line: ("numpy" in line, line[0] == "f", line))
        parts = [
            "\n".join(imports) + "".join(f"\n{line}" for line in ["", *self._constants]).rstrip(),
            *map(_class_text, self._classes, self._classes.values()),
            *map(ast.unparse, self._functions),
        ]
        return "\n\n\n".join(parts)

    def _add_named_methods(self) -> bool:
        wanted = [
            (kept, name, function)
            for kind, kept in self._classes.items()
            for name, function in _methods(kind).items()
            if name in self._attributes and name not in kept
        ]
        for kept, name, function in wanted:
            kept[name] = self._function(function)
        return bool(wanted)

    def _function(self, function: Any) -> ast.stmt:
        """Parse a function, less its annotations, which name types that the module will lack."""
        tree = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
        tree = _Untyped().visit(tree)
        nodes, known = list(ast.walk(tree)), vars(sys.modules[function.__module__])
        local = {*function.__code__.co_varnames, *function.__code__.co_cellvars}
        self._attributes |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        for node in nodes:
            if isinstance(node, ast.Name) and node.id in known and node.id not in local:
                self.add(node.id, known[node.id])
        return ast.fix_missing_locations(tree)


class _Untyped(ast.NodeTransformer):
    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return ast.Assign([node.target], node.value or ast.Constant(None))


def _methods(kind: type) -> dict[str, Any]:
    """Its own and inherited functions, with properties unwrapped."""
    members = {name: each for base in kind.__mro__[::-1] for name, each in vars(base).items()}
    bare = {name: getattr(m, "fget", getattr(m, "func", m)) for name, m in members.items()}
    return {name: each for name, each in bare.items() if inspect.isfunction(each)}


def _class_text(kind: Any, methods: dict[str, ast.stmt]) -> str:
    fields = "\n".join(
        f"{field.name}: object"
        + f" = {field.default!r}" * (field.default is not dataclasses.MISSING)
        for field in dataclasses.fields(kind)
    )
    # A dataclass with no docstring is given its signature as one.
    doc = inspect.cleandoc(kind.__doc__) * (not kind.__doc__.startswith(f"{kind.__name__}("))
    body = [doc and f'"""{doc}"""', fields, *map(ast.unparse, methods.values())]
    text = textwrap.indent("\n\n".join(filter(None, body)), "    ")
    return f"@dataclass\nclass {kind.__name__}:\n{text}"
