"""What the scanner works out about a regular expression."""
