rule encode:
    """A frozen model's vectors for a shard's texts, once for each distinct text."""
    input:
        needs("encode"),
    output:
        cached("encode"),
    log:
        LOGS / "encode/{key}.log",
    benchmark:
        LOGS / "encode/{key}.tsv"
    conda:
        "../../envs/longstory.yaml"
    threads: neural_threads
    resources:
        gpu=whole_gpus,
        real_gpus=here(1),
        real_cores=here(NEURAL_CORES),
        mem_mb=memory("encode"),
        runtime=minutes("encode"),
    params:
        job=job("encode"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/step.py"


rule classify:
    """Train a head or a linear model in every fold, and predict its test part."""
    input:
        needs("classify"),
    output:
        cached("classify"),
    log:
        LOGS / "classify/{key}.log",
    benchmark:
        LOGS / "classify/{key}.tsv"
    conda:
        "../../envs/longstory.yaml"
    resources:
        real_cores=share("classify"),
        mem_mb=memory("classify"),
        runtime=minutes("classify"),
    params:
        job=job("classify"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/step.py"


rule finetune:
    """Fine-tune in every fold, and predict its test part with the best dev epoch."""
    input:
        needs("finetune"),
    output:
        cached("finetune"),
    log:
        LOGS / "finetune/{key}.log",
    benchmark:
        LOGS / "finetune/{key}.tsv"
    conda:
        "../../envs/longstory.yaml"
    threads: neural_threads
    resources:
        gpu=whole_gpus,
        real_gpus=here(1),
        real_cores=here(NEURAL_CORES),
        mem_mb=memory("finetune"),
        runtime=minutes("finetune"),
    params:
        job=job("finetune"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/step.py"
