# Longstory: which way of shortening long documents keeps the most accuracy.
#
# A cached file is results/cache/RULE/KEY, where the key ends in a digest of the settings, data and code
# behind it. The package's Plan works out the keys and what each job needs; the rules say how jobs run.

from snakemake.utils import min_version

min_version("9.27")


# A study file replaces the default study. Snakemake would merge the two.
if not workflow.overwrite_configfiles and "datasets" not in config:

    configfile: str(workflow.current_basedir.join("config/config.yaml"))


include: "workflow/rules/plan.smk"
include: "workflow/rules/machine.smk"
include: "workflow/rules/launch.smk"
include: "workflow/rules/screen.smk"
include: "workflow/rules/corpus.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/shorten.smk"
include: "workflow/rules/classify.smk"
include: "workflow/rules/results.smk"


rule all:
    default_target: True
    input:
        whole_study,
    message:
        "Done"


# Partial targets: each goes as far as one stage.
for target, stages in STAGES.items():

    rule:
        name:
            target
        input:
            outputs_of(*stages),


onstart:
    begin()
    stop_polling()
    fork_jobs()


onsuccess:
    show_ranking()


onerror:
    show_causes()
