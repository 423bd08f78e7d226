"""Join ES modules into the single inline script of an offline page.

An import map of `data:` URLs would need no bundling, but its Content Security Policy would have to allow every `data:`
script, or rely on import map integrity, which Firefox has only since version 138.

Each module becomes a function that returns its exports. That is equivalent only for named imports and for exported
`const`, `function` and `class` declarations, so any other form is rejected.
"""

import re

from mp7gen.web.script_modules import IMPORT_STATEMENT, list_modules, read_module, resolve_import

_EXPORT_KEYWORD = re.compile(r"^export (?=(?:const|class|function|async function) (\w+))", re.MULTILINE)
_MODULE_STATEMENT = re.compile(r"^(?:import|export)\b.*", re.MULTILINE)
# Text that would end the `<script>` element, or change how HTML finds its end.
_HTML_DELIMITER = re.compile(r"<(?=/?script|!--)", re.IGNORECASE)


def bundle_modules(entry_path: str) -> str:
    """Return a script that runs the module `entry_path` after all the modules that it imports."""
    definitions = (convert_module(path, read_module(path)) for path in list_modules(entry_path))
    return "const exportsByModule = {};\n" + "".join(definitions)


def convert_module(module_path: str, source: str) -> str:
    """Return a statement that runs `source` in its own scope, and stores its exports under `module_path`."""

    def convert_import(match: re.Match[str]) -> str:
        names = re.sub(r"\s+as\s+", ": ", match[1])
        return f'const {{{names}}} = exportsByModule["{resolve_import(module_path, match[2])}"];'

    exported_names = ", ".join(_EXPORT_KEYWORD.findall(source))
    body = _EXPORT_KEYWORD.sub("", IMPORT_STATEMENT.sub(convert_import, source))
    if unsupported := _MODULE_STATEMENT.search(body) or _HTML_DELIMITER.search(body):
        line = body[unsupported.start() :].partition("\n")[0]
        raise ValueError(f"{module_path}: an offline page's script cannot contain {line!r}")
    return f'exportsByModule["{module_path}"] = (() => {{\n{body}return {{ {exported_names} }};\n}})();\n'
