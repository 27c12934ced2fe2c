import sys

from treekernels.cli import main

if __name__ == "__main__":
    sys.exit(main())
