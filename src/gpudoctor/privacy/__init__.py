"""Keeping secrets, names and addresses out of what is printed or saved."""
