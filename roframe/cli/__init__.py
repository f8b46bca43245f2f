"""The command line. A command imports heavy libraries only when it runs."""

import atexit
import gc
import importlib
import pkgutil

import click

from roframe import __version__
from roframe.cli import commands
from roframe.cli.common import PlainErrors


@click.group(
    cls=PlainErrors,
    commands=[
        importlib.import_module(module.name).command
        for module in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}.")
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="roframe")
def main() -> None:
    """Randomized optimization from plugins."""
    atexit.register(gc.freeze)  # a last collection of numba's objects would take a quarter of a second
