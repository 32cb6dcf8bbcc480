# Longstory: which way of shortening long documents keeps the most accuracy. docs/workflow.md draws the rules.

from snakemake.utils import min_version

min_version("9.27")


# A study file replaces the default study. Snakemake would merge the two.
if not workflow.configfiles and "datasets" not in config:

    configfile: str(workflow.current_basedir.join("config/config.yaml"))


include: "workflow/rules/study.smk"
include: "workflow/rules/machine.smk"
include: "workflow/rules/screen.smk"
include: "workflow/rules/corpus.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/shorten.smk"
include: "workflow/rules/classify.smk"
include: "workflow/rules/results.smk"
include: "workflow/rules/stages.smk"


rule all:
    default_target: True
    input:
        rules.aggregate.output,
        rules.bootstrap.output,
        rules.draw_figures.output,
        rules.finish.output,
    message:
        "Finished"
