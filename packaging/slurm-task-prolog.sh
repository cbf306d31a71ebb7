#!/bin/sh
# A Slurm TaskProlog that records every job step in summary mode. See docs/centres.md.
sonde=/opt/sonde # The installation; its path must have no space.
logs=/var/log/sonde # Shared by all nodes, with mode 1733.

# The batch script itself has no step, and SONDE_SITE=off is a user's way out.
[ -n "${SLURM_STEP_ID:-}" ] && [ "${SONDE_SITE:-}" != off ] || exit 0
# `sonde run srun ...` has set up a trace already.
[ -z "${SONDE_TRACE:-}" ] || exit 0

# Another user could have made a folder, or a link, of this name first.
umask 077
trace=$logs/$SLURM_JOB_USER.$SLURM_JOB_ID.sonde
/bin/mkdir "$trace" 2>/dev/null
[ -n "$(/usr/bin/find "$trace" -prune -type d -user "$SLURM_JOB_USER" 2>/dev/null)" ] || exit 0

echo "export LD_PRELOAD=$sonde/lib/libsonde-trace.so${LD_PRELOAD:+:$LD_PRELOAD}"
echo "export ASAN_OPTIONS=verify_asan_link_order=0:${ASAN_OPTIONS:-}"
echo "export SONDE_TRACE=$trace"
echo "export SONDE_RUN_ID=$SLURM_JOB_ID.$SLURM_STEP_ID"
echo "export SONDE_FAMILY=$SLURM_JOB_ID.$SLURM_STEP_ID.$SLURM_PROCID"
echo "export SONDE_SUMMARY=1"
echo "export SONDE_SITE=on"
