"""The same as `jaxir evaluate`; see --help."""

import sys

from jaxir.cli import main

if __name__ == "__main__":
    sys.exit(main(["evaluate", *sys.argv[1:]]))
