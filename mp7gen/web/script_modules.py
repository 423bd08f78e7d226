"""Read the pages' ES modules and follow their imports.

A module path is relative to the `mp7gen` package, such as "web/scripts/dom.js".
"""

import posixpath
import re
from graphlib import TopologicalSorter
from importlib.resources import files

# The only form of import that the scripts use. Its groups are the imported names and the relative URL.
IMPORT_STATEMENT = re.compile(r'^import \{([\w\s,]*)\} from "(\.[^"]+)";$', re.MULTILINE)


def read_module(module_path: str) -> str:
    return files("mp7gen").joinpath(module_path).read_text(encoding="utf-8")


def resolve_import(module_path: str, relative_url: str) -> str:
    """Return the path of the module that `module_path` imports as `relative_url`."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(module_path), relative_url))


def list_modules(entry_path: str) -> list[str]:
    """Return the paths of `entry_path` and all that it imports, each after its own imports.

    Raise `graphlib.CycleError` if the imports form a cycle.
    """
    imports_by_path: dict[str, list[str]] = {}
    pending_paths = [entry_path]
    while pending_paths:
        if (path := pending_paths.pop()) not in imports_by_path:
            relative_urls = [url for _, url in IMPORT_STATEMENT.findall(read_module(path))]
            imports_by_path[path] = [resolve_import(path, url) for url in relative_urls]
            pending_paths += imports_by_path[path]
    return list(TopologicalSorter(imports_by_path).static_order())
