# For any scheduler with a submit command. This one is for PBS Pro: change it to suit yours.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  qsub -V -l select=1:ncpus={threads}:mem={resources.mem_mb}mb:ngpus={resources.gpu}
  -l walltime=00:{resources.runtime}:00
cluster-generic-status-cmd: status.sh  # beside this file
cluster-generic-cancel-cmd: qdel
jobs: 100
retries: 3
latency-wait: 60
default-resources: {mem_mb: 4000, runtime: 30, gpu: 0}

groups: {shorten: shorten, classify: classify}
group-components: {shorten: 10, classify: 10}
