import sys

from jaxir.cli import main

sys.exit(main())
