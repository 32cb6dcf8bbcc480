rule measure:
    """Tokenize the corpus once for each model, to count budgets by."""
    input:
        needs("measure"),
    output:
        cached("measure"),
    log:
        LOGS / "measure/{key}.log",
    benchmark:
        LOGS / "measure/{key}.tsv"
    conda:
        "../../envs/longstory.yaml"
    resources:
        real_cores=share("measure"),
        mem_mb=memory("measure"),
        runtime=minutes("measure"),
    params:
        job=job("measure"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/step.py"


rule summarize:
    """Generate a shard's summaries, once for each document."""
    input:
        needs("summarize"),
    output:
        cached("summarize"),
    log:
        LOGS / "summarize/{key}.log",
    benchmark:
        LOGS / "summarize/{key}.tsv"
    conda:
        "../../envs/longstory.yaml"
    threads: neural_threads
    resources:
        gpu=whole_gpus,
        real_gpus=here(1),
        real_cores=here(NEURAL_CORES),
        mem_mb=memory("summarize"),
        runtime=minutes("summarize"),
    params:
        job=job("summarize"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/step.py"


rule count_words:
    """One bag of words, from which each fold takes its rows."""
    input:
        needs("count_words"),
    output:
        cached("count_words"),
    log:
        LOGS / "count_words/{key}.log",
    benchmark:
        LOGS / "count_words/{key}.tsv"
    conda:
        "../../envs/longstory.yaml"
    resources:
        real_cores=share("count_words"),
        mem_mb=memory("count_words"),
        runtime=minutes("count_words"),
    params:
        job=job("count_words"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/step.py"


rule rank_words:
    """Text Guide's word list for each training fold."""
    input:
        needs("rank_words"),
    output:
        cached("rank_words"),
    log:
        LOGS / "rank_words/{key}.log",
    benchmark:
        LOGS / "rank_words/{key}.tsv"
    conda:
        "../../envs/longstory.yaml"
    resources:
        real_cores=share("rank_words"),
        mem_mb=memory("rank_words"),
        runtime=minutes("rank_words"),
    params:
        job=job("rank_words"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/step.py"


rule shorten:
    """One strategy at one budget, for every fold."""
    input:
        needs("shorten"),
    output:
        cached("shorten"),
    log:
        LOGS / "shorten/{key}.log",
    benchmark:
        LOGS / "shorten/{key}.tsv"
    conda:
        "../../envs/longstory.yaml"
    resources:
        real_cores=share("shorten"),
        mem_mb=memory("shorten"),
        runtime=minutes("shorten"),
    params:
        job=job("shorten"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/step.py"
