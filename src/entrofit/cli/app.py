"""The group of commands, and the one place where errors become messages."""

import atexit
import gc
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import click

from entrofit import __version__

_COMMANDS = ("fit", "predict", "density", "study")
_OBJECTS_PER_COLLECTION = 50_000


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"entrofit.cli.{cmd_name}"), cmd_name) if cmd_name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        # Imports create a million lasting objects, and searching them for garbage, also at exit, is slow.
        thresholds = gc.get_threshold()
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        atexit.register(gc.freeze)
        if isinstance(sys.stdout, TextIOWrapper):  # whose encoding may lack a name's letters
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # as under `| head`, which click ends quietly
            raise
        except (ValueError, OSError, MemoryError) as error:
            from entrofit.estimators.summary import printable

            raise click.ClickException(printable(_message(error))) from error
        finally:
            gc.set_threshold(*thresholds)


def _message(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "The job does not fit in memory. Use fewer rows or features."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, prog_name="entrofit")
def main() -> None:
    """Regression and densities for tables whose errors are skewed, heavy-tailed or dirty."""
