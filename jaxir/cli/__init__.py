"""The `jaxir` command. Each subcommand's module is imported only when it runs."""

import errno
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from jaxir.cli.arguments import parse_arguments
from jaxir.errors import JaxirError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _explain(error: OSError, destination: object) -> str:
    if error.errno in _NO_ROOM:
        place = error.filename or destination
        return f"there is no room to write {place}; free some disk space, or write elsewhere"
    return f"{error.filename}: {error.strerror}" if error.filename else str(error)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
    from jaxir.cli.process import tune_process
    from jaxir.terminal import show_logs

    tune_process(trains=arguments.command in ("train", "sweep"))
    # Stopped by a scheduler, a command closes its files as it does for Ctrl-C.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with show_logs():
            for name in getattr(arguments, "imports", ()):
                import_module("jaxir.numerics.own_code").import_own(name)
            import_module(f"jaxir.cli.{arguments.command}").run(arguments)
    except JaxirError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        print(
            f"error: {_explain(error, getattr(arguments, 'out', 'the workdir'))}", file=sys.stderr
        )
        return 1
    except KeyboardInterrupt as interrupt:
        print(": ".join(["interrupted", *interrupt.args]), file=sys.stderr)
        return 130
    finally:
        signal.signal(signal.SIGTERM, before)
    return 0
