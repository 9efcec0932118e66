"""Runs `lc-kit` as `python -m lc_middleware_kit`."""

import sys

from lc_middleware_kit.command.cli import main

if __name__ == "__main__":
    sys.exit(main())
