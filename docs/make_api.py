"""Writes api.md from the docstrings: `python docs/make_api.py`. A test checks that the page is current."""

import ast
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKAGES = ("theorems", "measures", "spaces", "tte")
IMPORTED_BY_FULL_NAME = ("measures.plots", "tte.laws")
INHERITS = {"Real": "spaces/exact/answers.py"}  # the methods of a public class's private base

HEADER = """# API reference

Every public name, with the first paragraph of its docstring; `help(name)` has the rest. Import each from the package
in its heading. `docs/make_api.py` writes this page.
"""


def summary(node):
    return " ".join((ast.get_docstring(node) or "").split("\n\n")[0].split())


def call(node):
    arguments = node.args
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    is_property = any("property" in ast.unparse(decorator) for decorator in node.decorator_list)
    listed = ast.unparse(arguments).removeprefix("self").removeprefix(", ").replace("DEFAULT_SECONDS", "60")
    return node.name if is_property else f"{node.name}({listed.removesuffix('/').removesuffix(', ')})"


def entry(code, text, indent=""):
    return f"{indent}- `{code}`" + (f": {text}" if text else "")


def definitions(body):
    """By name. Of overloads, the last is kept."""
    return {node.name: node for node in body if isinstance(node, (ast.FunctionDef, ast.ClassDef))}


def entries(module, names):
    defined = definitions(module.body)
    if others := [name for name in names if name not in defined]:
        yield entry("`, `".join(others), "")
    for name, node in defined.items():
        if name in names and isinstance(node, ast.FunctionDef):
            yield entry(call(node), summary(node))
        elif name in names:
            yield entry(name, summary(node))
            bases = definitions(parse(ROOT / INHERITS[name]).body).values() if name in INHERITS else ()
            for owner in (node, *(base for base in bases if isinstance(base, ast.ClassDef))):
                for method in definitions(owner.body).values():
                    if isinstance(method, ast.FunctionDef) and not method.name.startswith("_"):
                        yield entry(f".{call(method)}", summary(method), "  ")


def parse(path):
    return ast.parse(path.read_text(encoding="utf-8"))


def path_of(module):
    path = ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def exports(package):
    """Pairs of a module and the names that the package takes from it."""
    module = parse(path_of(package))
    if not path_of(package).match("__init__.py"):
        return [(module, [name for name in definitions(module.body) if not name.startswith("_")])]
    imports = (node for node in module.body if isinstance(node, ast.ImportFrom))
    return [(parse(path_of(node.module)), [alias.name for alias in node.names]) for node in imports]


def page():
    lines = [HEADER]
    for package in (*PACKAGES, *IMPORTED_BY_FULL_NAME):
        lines.append(f"## `{package}`\n")
        for module, names in exports(package):
            lines += [summary(module), "", *entries(module, names), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    (ROOT / "docs" / "api.md").write_text(page(), encoding="utf-8")
