import sys

from treekernels.cli import main

sys.exit(main())
