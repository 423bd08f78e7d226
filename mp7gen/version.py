"""The package version, and the tool name that descriptions record as their creator."""

__version__ = "0.3.0"
TOOL_NAME = f"mp7gen {__version__}"
