"""A hash of the code that a class can reach, so that only an edit that bears on a result redoes it."""

import ast
import inspect
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any

from .files import digest, fingerprint

PACKAGE = Path(__file__).parent


class Bare(ast.NodeTransformer):
    """Removes what cannot change a result: docstrings and type annotations. Comments are never parsed."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def generic_visit(self, node: ast.AST) -> ast.AST:
        for name in {"annotation", "returns"} & set(node._fields):
            setattr(node, name, ast.Constant(None))
        return super().generic_visit(node)


def outline(node: Any) -> str:
    """Code as text that is the same under every Python, as that of `ast.unparse` and `ast.dump` is not."""
    if isinstance(node, ast.JoinedStr):  # some versions add empty parts
        return "f" + outline([part for part in node.values if getattr(part, "value", None) != ""])
    if isinstance(node, ast.AST):
        parts = [f"{name}={outline(part)}" for name, part in ast.iter_fields(node) if part not in (None, [])]
        return f"{type(node).__name__}({', '.join(parts)})"
    return f"[{', '.join(map(outline, node))}]" if isinstance(node, list) else ascii(node)


def code_version(definition: Any) -> str:
    """Covers a class or function, what it uses of its own file, and all that those import, however far.

    Class methods are left out: they only choose the arguments of a class, and those are hashed apart.
    """
    return version_in(sys.modules[definition.__module__], definition.__name__)


@cache
def version_in(module: ModuleType, name: str) -> str:
    statements, files = reached(module, name)
    return digest(sorted(statements), sorted(map(file_version, files)))


def reached(module: ModuleType, name: str) -> tuple[set[str], set[Path]]:
    """The statements of its own module that a definition uses, and the other files."""
    statements = parse(Path(inspect.getfile(module))).body
    for node in statements:
        if isinstance(node, ast.ClassDef):
            node.body = [part for part in node.body if not ast.unparse(part).startswith("@classmethod")]
            node.bases = [base for base in node.bases if ast.unparse(base) != "Study"]  # it only stores
    used = list(definitions(statements, {name}))
    for node in used:  # grows as it goes
        names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
        used += [other for other in definitions(statements, names) if other not in used]
    files = reach(file for node in used for file in imported(node, module.__package__ or ""))
    return set(map(outline, used)), files


@cache
def package_version() -> str:
    """The same for all of morphlib."""
    return digest(sorted(map(file_version, PACKAGE.rglob("*.py"))))


def parse(file: Path) -> ast.Module:
    return Bare().visit(ast.parse(file.read_bytes()))


def definitions(statements: list[ast.stmt], names: set[str]) -> Iterator[ast.stmt]:
    """The statements that give these names their values, an import being cut down to them."""
    for node in statements:
        if isinstance(node, ast.ImportFrom):
            wanted = (alias for alias in node.names if (alias.asname or alias.name) in names)
            yield from (ast.ImportFrom(node.module, [alias], node.level) for alias in wanted)
        elif isinstance(node, ast.Import):
            if any((alias.asname or alias.name.partition(".")[0]) in names for alias in node.names):
                yield node
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            if node.name in names:
                yield node
        elif any(
            isinstance(n, ast.Name) and type(n.ctx) is ast.Store and n.id in names for n in ast.walk(node)
        ):
            yield node


def imported(tree: ast.AST, package: str) -> Iterator[Path]:
    """The files of morphlib that some code imports, inside functions too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (file for alias in node.names for file in files_of(alias.name))
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                yield from files_of(f"{module}.{alias.name}") or files_of(module)


def files_of(module: str) -> list[Path]:
    top, *parts = module.split(".")
    if top != PACKAGE.name:
        return []
    if not parts:  # `ml` imports its names when they are used, so it can reach anything
        return list(PACKAGE.rglob("*.py"))
    path = PACKAGE.joinpath(*parts)
    return [file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()]


def reach(start: Iterator[Path]) -> set[Path]:
    found, waiting = set(), set(start)
    while waiting:
        found.add(file := waiting.pop())
        waiting |= imports_of(file) - found
    return found


@cache
def imports_of(file: Path) -> set[Path]:
    return set(imported(parse(file), ".".join(file.parent.relative_to(PACKAGE.parent).parts)))


@cache
def file_version(file: Path) -> str:
    """A module that looks beside itself brings the data files of its sub-package."""
    code = outline(parse(file))
    beside = sorted(file.parent.rglob("[!.]*")) if "__file__" in code and file.parent != PACKAGE else []
    return digest(code, [fingerprint(f) for f in beside if f.is_file() and f.suffix not in (".py", ".pyc")])
