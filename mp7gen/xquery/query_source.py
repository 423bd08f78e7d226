"""Load a query or a stylesheet, and refuse the functions with which Saxon could reach a network."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lxml import etree

from mp7gen.errors import OptionError
from mp7gen.filesystem.paths import StrPath, decode_text, format_path, read_bytes_with_limit
from mp7gen.filesystem.uris import resolve_media_uri
from mp7gen.mpeg7.document import get_line_number, parse_xml
from mp7gen.mpeg7.schema import SCHEMA_DIRECTORY

LIBRARY_PATH = SCHEMA_DIRECTORY / "mp7gen.xqm"
LIBRARY_NAMESPACE = "urn:x-mp7gen:functions"
SHIPPED_QUERY_DIRECTORY = SCHEMA_DIRECTORY / "queries"
XSLT_NAMESPACE = "http://www.w3.org/1999/XSL/Transform"
MAX_QUERY_BYTES = 2**20
LIBRARY_IMPORT_PATTERN = re.compile(
    rf"""\bimport\s+module\s+(?:namespace\s+(?P<prefix>[\w.-]+)\s*=\s*)?["']{LIBRARY_NAMESPACE}["']"""
    r"""(?:\s*at\s*(["'])(?P<location>[^\n]*?)\2)?\s*;"""
)

_STYLESHEET_SUFFIXES = (".xsl", ".xslt")
_FILE_NAME_PATTERN = re.compile(r"(?is).*\.(xq|xql|xqm|xqy|xquery|xsl|xslt)")
_TOKEN_PATTERN = re.compile(r"""\(:|:\)|["']""")
_IMPORT_PATTERN = re.compile(r"\bimport\s+module\b[^;]*;")
_EXTERNAL_VARIABLE_PATTERN = re.compile(r"\bvariable\s+\$\s*([\w.-]+)\s+(?:as\b[^;=]*?)?external\b")
# In a direct or string constructor, a pragma or a braced URI, a quote does not delimit a string literal.
_AMBIGUOUS_QUOTE_CONTEXT_PATTERN = re.compile(r"<[^\s\d$=(]|``\[|\(#|Q\{")
# Saxon's `allowedProtocols` does not apply to the members of a collection or to the options of `transform`, and
# `function-lookup` can return either function.
_UNSAFE_CALL_PATTERN = re.compile(
    r"(?<![\w$@.?-])(?<!local:)(?:(transform|function-lookup)\s*[(#]|((?:uri-)?collection)\s*(?:#\s*1|\((?!\s*\))))"
    r"|=>\s*(?:\w+:|Q\{[^}]*\})?((?:uri-)?collection)\b"
)


@dataclass(frozen=True, slots=True)
class QuerySource:
    """An XQuery main module or an XSLT stylesheet."""

    name: str  # For error messages.
    uri: str  # The base URI for imports and `doc`.
    text: str = ""  # Empty for a stylesheet.
    is_stylesheet: bool = False
    has_modules: bool = False  # It imports a module other than mp7gen's library.
    variable_names: frozenset[str] = frozenset()  # Of its external variables or global parameters.
    has_initial_template: bool = False
    output_method: str = "xml"  # Of a stylesheet.


def load_query(expression: StrPath) -> QuerySource:
    """Return the query that `expression` is, or that it names as a file or as one of the shipped queries."""
    if isinstance(expression, str) and expression in (path.stem for path in SHIPPED_QUERY_DIRECTORY.glob("*.xq")):
        expression = f"{expression}.xq"
    if isinstance(expression, str) and not _FILE_NAME_PATTERN.fullmatch(expression):
        return _build_query(os.fsencode(expression).decode(errors="replace"), "query", Path("query").absolute())
    path = Path(expression)
    if not os.path.lexists(path) and (SHIPPED_QUERY_DIRECTORY / path.name).is_file() and len(path.parts) == 1:
        path = SHIPPED_QUERY_DIRECTORY / path.name
    if path.suffix.lower() in _STYLESHEET_SUFFIXES:
        return _load_stylesheet(path)
    return _build_query(_read_text(path), format_path(expression), path.absolute())


def _read_text(path: Path) -> str:
    return decode_text(read_bytes_with_limit(path, MAX_QUERY_BYTES, "a query"))


def mask_text(text: str, *, keep_strings: bool = False) -> str:
    """Return `text` with the comments, and the contents of string literals, replaced by spaces.

    Quotes in a direct element constructor are taken for string delimiters.
    """
    characters, depth, quote, start = list(text), 0, "", 0
    for token in _TOKEN_PATTERN.finditer(text):
        masked_range = range(0)
        if quote:
            if token[0] == quote:
                quote, masked_range = "", range(0) if keep_strings else range(start + 1, token.start())
        elif token[0] == "(:":
            start, depth = start if depth else token.start(), depth + 1
        elif depth and token[0] == ":)":
            depth -= 1
            masked_range = range(0) if depth else range(start, token.end())
        elif not depth and token[0] != ":)":
            quote, start = token[0], token.start()
        for index in masked_range:
            characters[index] = "\n" if text[index] == "\n" else " "
    return "".join(characters)


def _check_calls(text: str, name: str, first_line: int = 1, *, is_value_template: bool = False) -> None:
    """Raise `OptionError` if `text` calls a function that can open a URL.

    String literals, such as 'Smith collection (B)', are exempt only where they can be recognised without a parser.
    """
    code = mask_text(text)
    if is_value_template or _AMBIGUOUS_QUOTE_CONTEXT_PATTERN.search(code):
        code = mask_text(text, keep_strings=True)
    if call := _UNSAFE_CALL_PATTERN.search(code):
        line = first_line + code.count("\n", 0, call.start())
        cause = f"{call[1]}() is not available" if call[1] else f"{call[2] or call[3]}() takes no argument here"
        raise OptionError(f"{name}:{line}: {cause}, because it could open a network connection")


def _build_query(text: str, name: str, path: Path) -> QuerySource:
    text = re.sub(r"\r\n?", "\n", text)
    if not text.strip():
        raise OptionError(f"{name}: the query is empty")
    text = _remove_unresolved_library_import(text, path)
    visited_paths = {LIBRARY_PATH.resolve()}
    variable_names: set[str] = set()
    pending_modules = [(text, name, path)]
    while pending_modules:
        module_text, module_name, module_path = pending_modules.pop()
        _check_calls(module_text, module_name)
        code = mask_text(module_text, keep_strings=True)
        variable_names.update(_EXTERNAL_VARIABLE_PATTERN.findall(code))
        for statement in _IMPORT_PATTERN.findall(code):
            for _, location in re.findall(r"""(["'])(.*?)\1""", statement)[1:]:
                for imported_path in _visit_import(location, module_path, visited_paths):
                    pending_modules.append((_read_text(imported_path), format_path(imported_path), imported_path))
    has_modules = len(visited_paths) > 1
    return QuerySource(name, path.as_uri(), text, has_modules=has_modules, variable_names=frozenset(variable_names))


def _remove_unresolved_library_import(text: str, path: Path) -> str:
    """Replace an import of the library that names no file, as in a copied query, with a namespace declaration.

    The installed library is then imported instead. Line numbers are unchanged.
    """
    statement = LIBRARY_IMPORT_PATTERN.search(mask_text(text, keep_strings=True))
    if not statement or any(_visit_import(statement["location"] or ".", path, set())):
        return text
    declaration = f'declare namespace {statement["prefix"]} = "{LIBRARY_NAMESPACE}";' if statement["prefix"] else ""
    padding = re.sub(r"[^\n]", " ", statement[0]).replace(" ", "", len(declaration))
    return text[: statement.start()] + declaration + padding + text[statement.end() :]


def _visit_import(location: str, importing_path: Path, visited_paths: set[Path]) -> Iterator[Path]:
    """Yield the file that `location` refers to, unless it was visited. Saxon reports a missing or remote one."""
    path = resolve_media_uri(location, description=importing_path)
    if path and path.is_file() and path.resolve() not in visited_paths:
        visited_paths.add(path.resolve())
        yield path


def _load_stylesheet(path: Path) -> QuerySource:
    visited_paths, pending_paths = {path.resolve()}, [path]
    has_initial_template, output_methods, parameter_names = False, [], set()
    while pending_paths:
        module_path = pending_paths.pop()
        for element in parse_xml(module_path).iter(etree.Element):
            instruction = str(element.tag).removeprefix(f"{{{XSLT_NAMESPACE}}}")
            line = get_line_number(element)
            for code, is_value_template in _iter_expressions(element):
                _check_calls(code, format_path(module_path), line, is_value_template=is_value_template)
            if instruction != element.tag and any(name.startswith("_") for name in element.attrib):
                raise OptionError(
                    f"{format_path(module_path)}:{line}: shadow attributes are not available, "
                    "because they could open a network connection"
                )
            if instruction in ("import", "include"):
                pending_paths += _visit_import(element.get("href", ""), module_path, visited_paths)
            elif instruction == "param" and len(list(element.iterancestors())) == 1:
                parameter_names.add(element.get("name", ""))
            elif instruction == "output" and element.get("method") and not element.get("name"):
                output_methods.append(element.get("method", ""))
            elif instruction == "template" and element.get("name", "").endswith(":initial-template"):
                has_initial_template = True
    return QuerySource(
        format_path(path),
        path.absolute().as_uri(),
        is_stylesheet=True,
        variable_names=frozenset(parameter_names),
        has_initial_template=has_initial_template,
        output_method=next(iter(output_methods), "xml"),
    )


def _iter_expressions(element: etree._Element) -> Iterator[tuple[str, bool]]:
    """Yield each text of `element` that may hold XPath, and whether it may also hold literal text."""
    templates = [(element.text or "") + "".join(child.tail or "" for child in element)]
    is_instruction = etree.QName(element).namespace == XSLT_NAMESPACE
    for name, value in element.attrib.items():
        if is_instruction or name.startswith(f"{{{XSLT_NAMESPACE}}}"):
            yield value, name not in ("select", "test", "match")
        else:
            templates.append(value)
    for template in templates:
        yield from ((code, True) for code in re.findall(r"\{.*\}", template, re.DOTALL))
