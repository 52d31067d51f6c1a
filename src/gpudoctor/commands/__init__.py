"""One path for each command, which the command line and the Python API share."""
