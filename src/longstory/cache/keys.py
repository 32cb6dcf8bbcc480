"""Digests of settings, data and code."""

import ast
import hashlib
import json
import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

# These decide no result, or do so only through values that are in every digest anyway.
NO_BEARING = re.compile(
    r"longstory\.(cache|errors|files|hardware|parquet|progress|shorten\.registry|study)\b|longstory$"
    r"|(huggingface_hub|pandas|pooch|pyarrow|pydantic|pydantic_core|safetensors)\b"
)
DISTRIBUTIONS = {"sklearn": ["scikit-learn"], "transformers": ["transformers", "tokenizers", "torch"]}


def name(label: str, depends_on: Any, *modules: str) -> str:
    """A readable label, and a digest of these settings and of these modules' code."""
    readable = re.sub(r"[^a-z0-9_]+", "-", label.lower()).strip("-")[-40:]
    return f"{readable}-{digest([depends_on, code_digest(*modules)])}".lstrip("-")


def digest(content: Any) -> str:
    """A Path counts by what it holds, wherever it lies."""
    return hashlib.sha256(json.dumps(_plain(content), sort_keys=True).encode()).hexdigest()[:16]


def _plain(value: Any) -> Any:
    match value:
        case Path():
            return [value.suffixes, checksum(value)]
        case dict():
            return {str(key): _plain(each) for key, each in value.items()}
        case list() | tuple():
            return [_plain(each) for each in value]
        case float() if value.is_integer():
            return int(value)
        case set() | frozenset():
            return sorted(map(repr, value))
    return value if isinstance(value, str | int | float | None) else str(value)


def checksum(path: Path) -> str | None:
    """Of a file's bytes, or of a folder's files with their names. None if there is no such thing."""
    if path.is_dir():
        files = (Path(folder, name) for folder, _, names in os.walk(path, followlinks=True) for name in names)
        named = sorted((file.relative_to(path).as_posix(), file) for file in files if file.is_file())
        listing = [[name, checksum(file)] for name, file in named if "/." not in f"/{name}"]
        return hashlib.sha256(json.dumps(listing).encode()).hexdigest()
    return _sha256(path.absolute(), path.stat().st_size, path.stat().st_ctime_ns) if path.is_file() else None


@cache  # within one process, where many steps name the same model
def _sha256(path: Path, size: int, changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_digest(*modules: str) -> str:
    """Of these modules, of all the code of ours or the user's that they import, and of the libraries' versions."""
    return digest(sources(*modules))


def sources(*modules: str) -> dict[str, str]:
    roots, found, waiting = {"longstory", *(module.partition(".")[0] for module in modules)}, {}, list(modules)
    while waiting:
        root = (module := waiting.pop()).partition(".")[0]
        if module in found or root in sys.stdlib_module_names or NO_BEARING.match(module):
            continue
        if root not in roots and not is_users(root):
            found[root] = _versions(root)
        elif file := _source(module):
            found[module], imported = _parse(module, file)
            waiting += imported
    return found


@cache
def is_users(root: str) -> bool:
    """Whether a top-level module is the user's own work, which can change at any time, and not an installed one."""
    folders = (spec.submodule_search_locations or [spec.origin or ""]) if (spec := _spec(root)) else []
    return root != "longstory" and any(not re.search("(site|dist)-packages", str(each)) for each in folders)


@cache
def _versions(root: str) -> str:
    try:
        return " ".join(map(version, DISTRIBUTIONS.get(root, [root])))
    except PackageNotFoundError:  # it goes by another name, which is slow to find
        return " ".join(map(version, packages_distributions().get(root, [])))


def allow_local_imports() -> None:
    """A user's own strategy may lie in the working directory."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)


def _spec(root: str) -> Any:
    allow_local_imports()
    return find_spec(root) if root != "__main__" else None


@cache
def _source(module: str) -> Path | None:
    """A module's file, found without importing it."""
    root, *rest = module.split(".")
    if (spec := _spec(root)) is None:
        return None
    paths = [Path(folder, *rest) for folder in spec.submodule_search_locations or ()]
    files = [file for path in paths for file in (path.with_suffix(".py"), path / "__init__.py")]
    return next((file for file in (files if rest else [Path(spec.origin or "")]) if file.is_file()), None)


@cache
def _parse(module: str, file: Path) -> tuple[str, list[str]]:
    if file.suffix != ".py":
        return checksum(file) or "", []
    tree = _Essentials().visit(ast.parse(file.read_bytes()))
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    return digest(ast.dump(tree)), [*filter(None, [package]), *_imports(tree, package)]


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


class _Essentials(ast.NodeTransformer):
    """Drops docstrings, the wording of errors, and what only a type checker reads."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        return ast.Raise(getattr(node.exc, "func", node.exc))

    def visit_If(self, node: ast.If) -> ast.AST | None:
        return None if getattr(node.test, "id", "") == "TYPE_CHECKING" else self.generic_visit(node)
