# snakemake --profile profiles/slurm --configfile config/indosum.yaml
# Add your account and partition under default-resources, and the GPU partition under set-resources.
executor: slurm
jobs: 100
# Each retry is a new allocation with more memory and time, and resumes where the last one stopped.
retries: 3
latency-wait: 60
default-resources: {mem_mb: 4000, runtime: 30}

# Short jobs go ten to an allocation, so that a study does not flood the queue.
groups: {shorten: shorten, classify: classify}
group-components: {shorten: 10, classify: 10}
