"""Render the Jinja page templates. Autoescaping is on, so text that comes from a file is always escaped."""

from dataclasses import asdict
from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from mp7gen.version import __version__
from mp7gen.web.cards import MOTION_FILTER_VALUES, TRANSITION_FILTER_VALUES, format_count, format_duration, format_term
from mp7gen.web.script_modules import list_modules


def create_template_environment(package: str) -> Environment:
    """Create a Jinja environment that looks for templates in `package` first, then in `mp7gen.web`."""
    loader = ChoiceLoader([PackageLoader(package), PackageLoader("mp7gen.web")])
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, undefined=StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"default": asdict, "separators": (",", ":")}
    environment.filters.update(format_count=format_count, format_duration=format_duration, format_term=format_term)
    environment.globals.update(
        version=__version__,
        list_modules=cache(list_modules),
        MOTION_VALUES=MOTION_FILTER_VALUES,
        TRANSITION_VALUES=TRANSITION_FILTER_VALUES,
    )
    return environment
