"""The log scanner. It starts in scanner.py."""
