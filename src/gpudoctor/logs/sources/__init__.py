"""From a file, pipe or argument to blocks of text."""
