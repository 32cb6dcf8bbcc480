# Snakemake reads this by itself. It overrides --profile, so cores and resources stay out of it.

# A file's name already carries its settings and code. Snakemake's own triggers would retrain after a reinstall.
rerun-triggers: [mtime]
# A job's receipt says whether it ended, so a file that a killed run had not yet ticked off is good.
ignore-incomplete: true
# Jobs are few and their needs are plain; the default solver costs seconds.
scheduler: greedy
quiet: [reason, host]
keep-going: true
# Snakemake's lock outlives a killed run. The workflow takes one of its own, which dies with its process.
nolock: true
