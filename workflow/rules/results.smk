TESTED = [getattr(rules, parts["rule"]).output[0].format(**parts, seed=seed) for parts in RUNS for seed in STUDY.seeds]
SCORING, TESTING, DRAWING = (f"longstory.steps.{step}" for step in ("bootstrap", "score_choice", "draw"))


rule aggregate:
    """Gather the predictions and costs of the runs that finished, and the record of the study."""
    input:
        documents=of_runs(rules.filter.output.documents),
        dropped=of_runs(rules.filter.output.dropped),
        folds=of_runs(rules.fold_split.output.folds),
        shortened=of_runs(rules.shorten.output.shortened),
        vectors=of_study("classifier", rules.encode.output.vectors),
        tested=TESTED,
        cards=CARDS,
        cautions=rules.check.output.cautions,
    output:
        record=RESULTS / "study.json",
        predictions=RESULTS / "predictions.parquet",
        costs=report(RESULTS / "costs.csv", category="Results"),
        stamp=stamp("aggregate"),
    log:
        LOGS / f"aggregate/{STUDY.name}.log",
    benchmark:
        LOGS / f"aggregate/{STUDY.name}.tsv"
    conda:
        "../../envs/longstory.yaml"
    threads: cores("aggregate")
    resources:
        mem_mb=memory("aggregate"),
        runtime=minutes("aggregate"),
    params:
        study=lambda wildcards: RECORD,
        runs=lambda wildcards: NAMES.runs,
        job=job("aggregate", "Gathering the results"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/aggregate.py"


rule bootstrap:
    """Scores with intervals, and paired tests against the baseline."""
    input:
        record=rules.aggregate.output.record,
        predictions=rules.aggregate.output.predictions,
        gathered=rules.aggregate.output.stamp,
    output:
        scores=report(RESULTS / "scores.csv", category="Results"),
        comparisons=report(RESULTS / "comparisons.csv", category="Results"),
        stamp=stamp("bootstrap", SCORING),
    log:
        LOGS / f"bootstrap/{STUDY.name}.log",
    localrule: True
    conda:
        "../../envs/longstory.yaml"
    params:
        job=job("bootstrap", "Testing the differences"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/bootstrap.py"


rule score_choice:
    """Refit the recommended run, and score it on the test set that was kept from the study."""
    input:
        scores=rules.bootstrap.output.scores,
        compared=rules.bootstrap.output.stamp,
        documents=sorted(set(of_runs(rules.filter.output.documents))),
        cards=CARDS,
    output:
        tested=RESULTS / "data/tested.json",
        stamp=stamp("score_choice", SCORING, TESTING),
    log:
        LOGS / f"score_choice/{STUDY.name}.log",
    conda:
        "../../envs/longstory.yaml"
    threads: cores("score_choice")
    resources:
        gpu=gpu,
        mem_mb=memory("score_choice"),
        runtime=minutes("score_choice"),
    params:
        job=job("score_choice", "Testing the choice"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/score_choice.py"


rule draw_figures:
    """Tables, figures, the report and the ranking."""
    input:
        scores=rules.bootstrap.output.scores,
        comparisons=rules.bootstrap.output.comparisons,
        compared=rules.bootstrap.output.stamp,
        tested=rules.score_choice.output.stamp if any(each.test for each in STUDY.datasets) else [],
    output:
        ranking=RESULTS / "ranking.txt",
        page=report(RESULTS / "report.html", category="Results"),
        stamp=stamp("draw_figures", SCORING, DRAWING),
    log:
        LOGS / f"draw_figures/{STUDY.name}.log",
    localrule: True
    conda:
        "../../envs/longstory.yaml"
    params:
        folder=lambda wildcards: str(RESULTS),
        job=job("draw_figures", "Drawing the report"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/figures.py"


rule finish:
    """Show the ranking, and end in an error if any run failed."""
    input:
        ranking=rules.draw_figures.output.ranking,
        drawn=rules.draw_figures.output.stamp,
    output:
        stamp=stamp("finish", SCORING, DRAWING),
    log:
        LOGS / f"finish/{STUDY.name}.log",
    localrule: True
    conda:
        "../../envs/longstory.yaml"
    params:
        job=job("finish", ""),
    message:
        "Done"
    script:
        "../scripts/finish.py"


rule figures:
    """Redraw from the results folder alone. It has no inputs, so it can never start a training."""
    log:
        LOGS / f"figures/{STUDY.name}.log",
    localrule: True
    conda:
        "../../envs/longstory.yaml"
    params:
        folder=lambda wildcards: str(RESULTS),
        job=job("figures", "Drawing the report"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/figures.py"
