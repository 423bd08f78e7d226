"""Check that optional dependencies (pip extras) are installed, and report how to install a missing one."""

import sys
from importlib.util import find_spec

from mp7gen.errors import Mp7genError

MODULES_BY_EXTRA = {
    "recognise": ("huggingface_hub", "onnx", "onnxruntime", "rapidocr", "safetensors", "tokenizers"),
    "cluster": ("distributed",),
    "serve": ("fastapi", "uvicorn"),
    "xquery": ("saxonche",),
}


def has_extra(extra: str) -> bool:
    return all(map(find_spec, MODULES_BY_EXTRA[extra]))


def require_extra(extra: str, feature_name: str, error_class: type[Mp7genError] = Mp7genError) -> None:
    """Raise `error_class`, naming `feature_name` and the install command, unless `extra` is installed."""
    if not has_extra(extra):
        # ONNX Runtime has no wheels for Python 3.15 or later, and no source distribution.
        python_requirement = " and Python 3.14" if extra == "recognise" and sys.version_info >= (3, 15) else ""
        raise error_class(
            f"{feature_name} needs the extra `{extra}`{python_requirement}: "
            f'run pip install ".[{extra}]" in a clone of mp7gen, or pip install "WHEEL[{extra}]" with its wheel file'
        )
