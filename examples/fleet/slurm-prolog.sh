#!/bin/sh
# In slurm.conf: Prolog=/etc/slurm/slurm-prolog.sh
# When a prolog fails, Slurm drains the node and requeues the job. So this fails only for a
# certain error that is the node's own, and never because the doctor is missing or has failed.
venv=/opt/gpudoctor
gpus= # how many each node has, so that a missing one drains it too
report=/var/log/gpudoctor-prolog.json
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin # a prolog has none

# No kernel runs, since other jobs may own some of the GPUs.
found=$(timeout -k 5 90 "$venv/bin/gpudoctor" check --for multi-gpu ${gpus:+--expect-gpus "$gpus"} \
    --no-kernel --no-config --json)
[ $? -eq 1 ] || exit 0

reasons=$(printf '%s' "$found" | "$venv/bin/python" -I -c '
import json, sys
for finding in json.load(sys.stdin)["findings"]:
    if finding["drain"] and finding["certain"] and finding["severity"] == "error":
        print(finding["id"])
')
[ -n "$reasons" ] || exit 0

printf '%s\n' "$found" >"$report"
echo "gpudoctor: draining this node for $reasons; see $report" >&2
exit 1
