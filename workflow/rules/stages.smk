# Partial targets: each goes as far as one stage, and ends in an error if a job failed on the way.
STAGES = {
    "folds": of_runs(rules.fold_split.output.folds),
    "models": CARDS,
    "summaries": of_study("strategy", rules.summarize.output.summaries),
    "shortened": of_runs(rules.shorten.output.shortened),
    "vectors": of_study("classifier", rules.encode.output.vectors),
    "predictions": rules.aggregate.output,
    "scores": rules.bootstrap.output,
}

for stage, files in STAGES.items():

    rule:
        name:
            stage
        input:
            files=files,
        log:
            LOGS / f"{stage}/{STUDY.name}.log",
        localrule: True
        conda:
            "../../envs/longstory.yaml"
        params:
            job=job(stage, ""),
        message:
            "Done"
        script:
            "../scripts/reach.py"
