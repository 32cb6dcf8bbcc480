"""Digests of settings, data and code."""

import ast
import hashlib
import json
import os
import re
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

# These decide no result, or do so only through values that are in every digest anyway.
NO_BEARING = re.compile(r"longstory\.(errors|files|hardware|progress|shorten\.registry|study)\b")


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def checksum(path: Path) -> str | None:
    """Of a file's bytes, or of a folder's files with their names. None if there is no such thing."""
    if path.is_dir():
        files = (Path(folder, name) for folder, _, names in os.walk(path, followlinks=True) for name in names)
        named = sorted((file.relative_to(path).as_posix(), file) for file in files if file.is_file())
        listing = [[name, _sha256(file)] for name, file in named if "/." not in f"/{name}"]
        return hashlib.sha256(json.dumps(listing).encode()).hexdigest()
    return _sha256(path) if path.is_file() else None


def _sha256(path: Path) -> str:
    state = path.stat()
    return _sha256_once(path.absolute(), state.st_size, state.st_ctime_ns)


@cache  # within one process, where many steps name the same model
def _sha256_once(path: Path, size: int, changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_digest(*modules: str) -> str:
    """Of these modules and all that they import from their own packages. Comments and layout do not count."""
    digests: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        if (module := waiting.pop()) not in digests and not NO_BEARING.match(module):
            digests[module], imported = _parse(module)
            waiting += imported
    return digest(digests)


@cache
def _parse(module: str) -> tuple[str, list[str]]:
    file = _source(module)
    if file is None:
        return "", []
    tree = _Essentials().visit(ast.parse(file.read_bytes()))
    root = module.partition(".")[0]
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    # A user's lone file counts the files beside it as its own.
    own = [
        name for name in _imports(tree, package) if name.partition(".")[0] in (root, "longstory") or _beside(name, file)
    ]
    return digest(ast.unparse(tree)), [name for name in own if _source(name)]


def _beside(module: str, file: Path) -> bool:
    return _source(module) == file.with_name(f"{module}.py")


@cache
def _source(module: str) -> Path | None:
    """A module's file, found without importing it."""
    root, *rest = module.split(".")
    spec = find_spec(root)
    if spec is None:
        return None
    if rest:
        paths = [Path(folder, *rest) for folder in spec.submodule_search_locations or ()]
        files = [file for path in paths for file in (path.with_suffix(".py"), path / "__init__.py")]
    else:
        files = [Path(spec.origin or "")]
    return next((file for file in files if file.suffix == ".py" and file.is_file()), None)


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


class _Essentials(ast.NodeTransformer):
    """Drops docstrings, and what only a type checker reads."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_If(self, node: ast.If) -> ast.AST | None:
        return None if getattr(node.test, "id", "") == "TYPE_CHECKING" else self.generic_visit(node)
