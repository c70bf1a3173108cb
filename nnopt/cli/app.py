"""The commands, and the exit status of each way in which they can end."""

import functools
import gc
import io
import sys
import warnings
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Annotated, Any

import typer

from nnopt.cli.bench import bench
from nnopt.cli.compile import compile_kernels
from nnopt.cli.evaluate import evaluate
from nnopt.cli.instances import instances
from nnopt.cli.solve import solve
from nnopt.cli.template import template
from nnopt.cli.terminal import Status, tell
from nnopt.cli.tune import tune
from nnopt.errors import InputError

# Imports make many objects that stay, and the usual 700 has the collector walk them all too often.
_OBJECTS_PER_COLLECTION = 200_000

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print("nnopt", import_module("importlib.metadata").version("nnopt"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Solve combinatorial problems with neural networks.

    Exit status: 0 feasible, 1 not feasible, 2 bad input, 130 interrupted.
    """


def _with_status(command: Callable[..., Status]) -> Callable[..., Status]:
    """Return the command with its warnings and errors shown as single lines."""

    @functools.wraps(command)
    def run(**options: Any) -> Status:
        from nnopt.runtime.jit import on_first_compile

        notice = "compiling for this machine: up to half a minute, on the first run only"
        try:
            with on_first_compile(lambda: tell(notice)), warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
                status = command(**options)
                sys.stdout.flush()  # A full disk behind it shows only now.
        except InputError as error:
            tell(f"error: {error}")
            status = Status.BAD_INPUT
        except MemoryError:
            tell("error: there is not enough memory for this input")
            status = Status.BAD_INPUT
        except BrokenPipeError:
            raise  # Typer ends quietly when a reader such as `head` has had enough.
        except OSError as error:
            tell(f"error: {error}")
            status = Status.BAD_INPUT
        except KeyboardInterrupt:
            tell("interrupted")
            status = Status.INTERRUPTED
        return status

    return run


for _command in solve, evaluate, template, instances, bench, tune:
    app.command()(_with_status(_command))
app.command("compile")(_with_status(compile_kernels))


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command and exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if arguments is None:
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
    words = sys.argv[1:] if arguments is None else arguments
    try:
        status = app(words or ["--help"], prog_name="nnopt", standalone_mode=False)
    except Exception as error:
        # A usage error, whose class lives in Click or in Typer, depending on Typer's version.
        if not hasattr(error, "format_message"):
            raise
        tell(f"error: {error.format_message().rstrip('.')}; see --help")
        status = Status.BAD_INPUT
    if arguments is None:
        gc.freeze()  # This saves the last garbage collection a walk over all of Numba's objects.
    sys.exit(int(status))
