"""The same as `jaxir train`; see --help."""

import sys

from jaxir.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
