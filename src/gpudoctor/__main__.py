import os
import sys
from contextlib import suppress

# `python -m` puts the working folder first, where a project's modules and plugins would win.
with suppress(OSError):
    if sys.path[0] == os.getcwd() != os.path.dirname(os.path.dirname(__file__)):
        del sys.path[0]

from .cli import main

main()
