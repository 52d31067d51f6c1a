"""From a machine or a scanned log, through probes, checks and rules, to a report."""
