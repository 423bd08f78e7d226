"""Check every script of benchmarks/, training/ and samples/ without running it. mypy does not check them."""

import ast
import subprocess
import sys
from importlib import import_module
from pkgutil import resolve_name

import pytest

from mp7gen.common.extras import MODULES_BY_EXTRA
from tests.conftest import PROJECT_ROOT

SCRIPT_PATHS = sorted(
    path.relative_to(PROJECT_ROOT).as_posix()
    for directory in ("benchmarks", "training", "samples")
    for path in (PROJECT_ROOT / directory).rglob("*.py")
)
# Imports each script with stand-ins for the libraries that the `test` extra lacks, and asks for its help.
HELP_SCRIPT = """
import runpy, sys
from pathlib import Path
from unittest.mock import MagicMock
from mp7gen.common.extras import MODULES_BY_EXTRA
stand_ins = "PIL piper playwright playwright.sync_api psutil skimage skimage.data torch torch.nn torch.nn.functional"
for name in [*stand_ins.split(), *MODULES_BY_EXTRA["recognise"]]:
    sys.modules[name] = MagicMock()
sys.path += ["benchmarks", "benchmarks/yardstick"]
for path in sys.argv[1:]:
    sys.argv[1:] = ["--help"]
    try:
        runpy.run_path(path, run_name="__main__" if "import argparse" in Path(path).read_text() else "imported")
    except SystemExit as error:
        assert error.code == 0, path
"""


def iter_project_references(tree):
    """Yield (module name, attribute path) for each name that `tree` imports from the project or reads from one."""
    references_by_name = {"mp7gen": ("mp7gen", "")}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] in ("mp7gen", "training", "tests"):
            for alias in node.names:
                references_by_name[alias.asname or alias.name] = node.module, f"{alias.name}."
                yield node.module, alias.name
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            name, _, attribute_path = ast.unparse(node).partition(".")
            if name in references_by_name and all(part.isidentifier() for part in attribute_path.split(".")):
                module_name, prefix = references_by_name[name]
                yield module_name, prefix + attribute_path


def can_resolve(module_name, attribute_path):
    name = attribute_path.partition(".")[0]
    try:
        if not hasattr(import_module(module_name), name):
            import_module(f"{module_name}.{name}")
        resolve_name(f"{module_name}:{attribute_path}")
    except ModuleNotFoundError as error:
        # A test marked `models` runs the script that needs the extra. PyTorch is in no extra.
        return error.name in (*MODULES_BY_EXTRA["recognise"], "torch")
    except AttributeError:
        return False
    return True


def parse_with_embedded_programs(source):
    """Return the syntax tree of `source`, extended with those of its string constants that import mp7gen."""
    tree = ast.parse(source)
    for node in list(tree.body):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]).endswith("_SCRIPT"):
            program = ast.literal_eval(node.value)
            if "import" in program and "mp7gen" in program:
                tree.body += ast.parse(program).body
    return tree


@pytest.mark.parametrize("script_path", SCRIPT_PATHS)
def test_names_from_the_project_exist(script_path):
    tree = parse_with_embedded_programs((PROJECT_ROOT / script_path).read_text(encoding="utf-8"))
    assert [reference for reference in iter_project_references(tree) if not can_resolve(*reference)] == []


def test_every_script_imports_and_prints_its_help():
    command = [sys.executable, "-X", "utf8", "-c", HELP_SCRIPT, *SCRIPT_PATHS]
    result = subprocess.run(command, cwd=PROJECT_ROOT, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    assert "Train the transition networks" in result.stdout
