rule fetch_model:
    """Fetch an encoder or a summarizer once, and pin its commit."""
    input:
        after=first("fetch_model", lambda: of_runs(rules.fold_split.output.folds)),
    output:
        card=CACHE / "fetch_model/{model}/card.json",
        tokenizer=CACHE / "fetch_model/{model}/tokenizer.json",
    log:
        LOGS / "fetch_model/{model}.log",
    localrule: True
    conda:
        "../../envs/longstory.yaml"
    params:
        source=setting("model", "source"),
        writing=setting("model", "writing"),
        job=job("fetch_model", "Fetching {model}"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/fetch_model.py"


CARDS = expand(
    rules.fetch_model.output.card,
    model=sorted({parts[key] or "" for parts in RUNS for key in ("model", "writer")} - {""}),
)


rule check:
    """Refuse a budget or a corpus that a model cannot read, before any heavy work."""
    input:
        documents=of_runs(rules.filter.output.documents),
        cards=CARDS,
    output:
        cautions=stamp("check"),
    log:
        LOGS / f"check/{STUDY.name}.log",
    localrule: True
    conda:
        "../../envs/longstory.yaml"
    params:
        study=lambda wildcards: RECORD,
        runs=lambda wildcards: NAMES.runs,
        job=job("check", "Checking the study"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/check.py"
