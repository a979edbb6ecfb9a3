"""The `jaxir` command. Each subcommand's module is imported only when it runs."""

import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from jaxir.cli.arguments import parse_arguments
from jaxir.errors import JaxirError


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
    from jaxir.cli.terminal import show_logs

    # Stopped by a scheduler, a command closes its files as it does for Ctrl-C.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with show_logs():
            import_module(f"jaxir.cli.{arguments.command}").run(arguments)
    except JaxirError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        print(f"error: {cause}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    finally:
        signal.signal(signal.SIGTERM, before)
    return 0
