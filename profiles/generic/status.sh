#!/bin/sh
# Tells Snakemake how the PBS Pro job $1 stands: running, success or failed. Change it to suit your scheduler.
# Without this, a job that the scheduler kills is waited for for ever.
for wait in 0 5 30 120; do  # a busy scheduler may not answer at once
    sleep $wait
    job=$(qstat -x -f "$1" 2>&1) && break
    case $job in *"Unknown Job"*) break ;; esac
done
case $job in
    *"job_state = F"*"Exit_status = 0"*) echo success ;;
    *"job_state = F"*) echo failed ;;
    *"job_state = "*) echo running ;;
    *) echo failed ;;
esac
