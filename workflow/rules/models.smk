rule fetch_model:
    """Fetch a classifier's model once, and pin its revision."""
    input:
        needs("fetch_model"),
    output:
        cached("fetch_model"),
    log:
        LOGS / "fetch_model/{key}.log",
    localrule: True
    conda:
        "../../envs/longstory.yaml"
    params:
        job=job("fetch_model"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/step.py"


rule check_budget:
    """Refuse a budget past the model's limit, before any heavy work."""
    input:
        needs("check_budget"),
    output:
        cached("check_budget"),
    log:
        LOGS / "check_budget/{key}.log",
    localrule: True
    conda:
        "../../envs/longstory.yaml"
    params:
        job=job("check_budget"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/step.py"


rule fetch_summarizer:
    """Fetch a summarizer once, pin its revision, and check its settings."""
    input:
        needs("fetch_summarizer"),
    output:
        cached("fetch_summarizer"),
    log:
        LOGS / "fetch_summarizer/{key}.log",
    localrule: True
    conda:
        "../../envs/longstory.yaml"
    params:
        job=job("fetch_summarizer"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/step.py"
