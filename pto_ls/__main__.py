"""`python -m pto_ls`."""

import sys

from pto_ls.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
