"""Starts the `nnopt` command. It stands outside the package, so that it can answer Ctrl-C during
the second that importing the package takes."""

import os
import signal


def main() -> None:
    ours_to_handle = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if ours_to_handle:
        signal.signal(signal.SIGINT, _leave)
    from nnopt.cli import main as command

    if ours_to_handle:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    command()


def _leave(*_: object) -> None:
    os.write(2, b"nnopt: interrupted\n")
    os._exit(130)  # an exception could be swallowed, or reworded, by the module being imported
