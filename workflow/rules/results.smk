rule aggregate:
    """Gather predictions, costs and the record of the study."""
    input:
        needs("aggregate"),
    output:
        RESULTS / "study.json",
        RESULTS / "predictions.parquet",
        report(RESULTS / "costs.csv", category="Results"),
        stamp=stamp("aggregate"),
    log:
        LOGS / f"aggregate/{plan.study.name}.log",
    benchmark:
        LOGS / f"aggregate/{plan.study.name}.tsv"
    conda:
        "../../envs/longstory.yaml"
    resources:
        real_cores=share("aggregate"),
        mem_mb=memory("aggregate"),
        runtime=minutes("aggregate"),
    params:
        job=job("aggregate"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/step.py"


rule bootstrap:
    """Scores with intervals, and paired tests against the baseline."""
    input:
        needs("bootstrap"),
    output:
        report(RESULTS / "scores.csv", category="Results"),
        report(RESULTS / "comparisons.csv", category="Results"),
        stamp=stamp("bootstrap"),
    log:
        LOGS / f"bootstrap/{plan.study.name}.log",
    localrule: True
    conda:
        "../../envs/longstory.yaml"
    params:
        job=job("bootstrap"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/step.py"


rule draw:
    """Tables, figures, the report and the ranking."""
    input:
        needs("draw"),
    output:
        RESULTS / "ranking.txt",
        report(RESULTS / "report.html", category="Results"),
        directory(RESULTS / "tables"),
        report(directory(RESULTS / "figures"), patterns=["{name}.svg"], category="Figures"),
        stamp=stamp("draw"),
    log:
        LOGS / f"draw/{plan.study.name}.log",
    localrule: True
    conda:
        "../../envs/longstory.yaml"
    params:
        job=job("draw"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/step.py"


rule figures:
    """Redraw from the results folder alone. It has no inputs, so it can never start a training."""
    log:
        LOGS / f"figures/{plan.study.name}.log",
    localrule: True
    conda:
        "../../envs/longstory.yaml"
    params:
        job=job("draw"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/step.py"
