rule count_tokens:
    """Tokenize the corpus once for each model, to count budgets by."""
    input:
        documents=rules.filter.output.documents,
        tokenizer=rules.fetch_model.output.tokenizer,
    output:
        tokens=CACHE / "count_tokens/{corpus}/{model}/tokens.parquet",
    log:
        LOGS / "count_tokens/{corpus}/{model}.log",
    benchmark:
        LOGS / "count_tokens/{corpus}/{model}.tsv"
    conda:
        "../../envs/longstory.yaml"
    threads: cores("count_tokens")
    resources:
        mem_mb=memory("count_tokens"),
        runtime=minutes("count_tokens"),
    params:
        job=job("count_tokens", "Tokenizing {corpus}"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/count_tokens.py"


rule summarize:
    """Generate a shard's summaries, once for each document."""
    input:
        documents=rules.filter.output.documents,
        card=used_by("summarizer", rules.fetch_model.output.card),
        after=first("summarize", lambda: rules.check.output),
    output:
        summaries=CACHE / "summarize/{corpus}/{summarizer}/{shard}/summaries.parquet",
    log:
        LOGS / "summarize/{corpus}/{summarizer}/{shard}.log",
    benchmark:
        LOGS / "summarize/{corpus}/{summarizer}/{shard}.tsv"
    conda:
        "../../envs/longstory.yaml"
    threads: cores("summarize")
    resources:
        gpu=gpu,
        mem_mb=memory("summarize"),
        runtime=minutes("summarize"),
    params:
        writing=setting("summarizer", "writing"),
        shard="{shard}",
        job=job("summarize", "Summarizing {corpus} for {summarizer}, shard {shard}"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/summarize.py"


rule shorten:
    """One strategy at one budget, fitted afresh in every fold."""
    input:
        documents=rules.filter.output.documents,
        folds=rules.fold_split.output.folds,
        tokenizer=used_by("strategy", rules.fetch_model.output.tokenizer),
        tokens=used_by("strategy", rules.count_tokens.output.tokens),
        summaries=used_by("strategy", rules.summarize.output.summaries),
        after=first("shorten", lambda: rules.check.output),
    output:
        shortened=CACHE / "shorten/{corpus}/{folds}/{strategy}/shortened.parquet",
    log:
        LOGS / "shorten/{corpus}/{folds}/{strategy}.log",
    benchmark:
        LOGS / "shorten/{corpus}/{folds}/{strategy}.tsv"
    conda:
        "../../envs/longstory.yaml"
    threads: cores("shorten")
    resources:
        mem_mb=memory("shorten"),
        runtime=minutes("shorten"),
    params:
        strategy=setting("strategy", "strategy"),
        code=setting("strategy", "code"),
        job=job("shorten", "Shortening {corpus}, {strategy}"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/shorten.py"
