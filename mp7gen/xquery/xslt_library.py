"""Convert the XQuery function library to XSLT, because Saxon-HE cannot load an XQuery module from a stylesheet."""

import html
import re

from lxml import etree

from mp7gen.mpeg7 import profile
from mp7gen.xquery.query_source import LIBRARY_NAMESPACE, LIBRARY_PATH, XSLT_NAMESPACE

_FUNCTION_PATTERN = re.compile(r"^declare (?:%private )?function (\S+?)\((.*?)\) as (\S+) \{$(.*?)^\};", re.M | re.S)
_NAMESPACES = {
    "xsl": XSLT_NAMESPACE,
    "xs": "http://www.w3.org/2001/XMLSchema",
    "mpeg7": profile.NAMESPACE,
    "mp7gen": LIBRARY_NAMESPACE,
}


def build_main_stylesheet(stylesheet_uri: str) -> str:
    """Return a stylesheet that imports the one at `stylesheet_uri`, and defines the library's functions."""
    xsl = f"{{{XSLT_NAMESPACE}}}"
    root = etree.Element(f"{xsl}stylesheet", version="3.0", nsmap=_NAMESPACES)
    etree.SubElement(root, f"{xsl}import", href=stylesheet_uri)
    for name, parameters, result_type, body in _FUNCTION_PATTERN.findall(LIBRARY_PATH.read_text(encoding="utf-8")):
        function = etree.SubElement(root, f"{xsl}function", {"name": name, "as": result_type})
        for parameter_name, parameter_type in re.findall(r"\$(\S+) as ([^\s,]+)", parameters):
            etree.SubElement(function, f"{xsl}param", {"name": parameter_name, "as": parameter_type})
        # XQuery expands character references in string literals, and XPath does not.
        etree.SubElement(function, f"{xsl}sequence", select=html.unescape(body))
    return etree.tostring(root).decode("ascii")
