rule download:
    """Fetch a public corpus, checksummed and resumable."""
    input:
        needs("download"),
    output:
        cached("download"),
    log:
        LOGS / "download/{key}.log",
    localrule: True
    conda:
        "../../envs/longstory.yaml"
    params:
        job=job("download"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/step.py"


rule read:
    """Read a source or a user's file into one table."""
    input:
        needs("read"),
    output:
        cached("read"),
    log:
        LOGS / "read/{key}.log",
    benchmark:
        LOGS / "read/{key}.tsv"
    conda:
        "../../envs/longstory.yaml"
    resources:
        real_cores=share("read"),
        mem_mb=memory("read"),
        runtime=minutes("read"),
    params:
        job=job("read"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/step.py"


rule filter:
    """Drop empty texts and duplicates, filter by length, and sample."""
    input:
        needs("filter"),
    output:
        cached("filter"),
    log:
        LOGS / "filter/{key}.log",
    benchmark:
        LOGS / "filter/{key}.tsv"
    conda:
        "../../envs/longstory.yaml"
    resources:
        real_cores=share("filter"),
        mem_mb=memory("filter"),
        runtime=minutes("filter"),
    params:
        job=job("filter"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/step.py"


rule split:
    """Deal folds by label and length, keeping groups and near-duplicates together."""
    input:
        needs("split"),
    output:
        cached("split"),
    log:
        LOGS / "split/{key}.log",
    benchmark:
        LOGS / "split/{key}.tsv"
    conda:
        "../../envs/longstory.yaml"
    resources:
        real_cores=share("split"),
        mem_mb=memory("split"),
        runtime=minutes("split"),
    params:
        job=job("split"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/step.py"


rule locate:
    """Describe where in the documents the signal lies."""
    input:
        needs("locate"),
    output:
        cached("locate"),
    log:
        LOGS / "locate/{key}.log",
    benchmark:
        LOGS / "locate/{key}.tsv"
    conda:
        "../../envs/longstory.yaml"
    resources:
        real_cores=share("locate"),
        mem_mb=memory("locate"),
        runtime=minutes("locate"),
    params:
        job=job("locate"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/step.py"
