"""A fix's commands for other shells and places, and which of them may run unattended."""
