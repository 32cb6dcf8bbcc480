rule download:
    """Fetch a public corpus, and check its checksum."""
    output:
        archive=CACHE / "download/{source}/archive.tar.gz",
    log:
        LOGS / "download/{source}.log",
    localrule: True
    conda:
        "../../envs/longstory.yaml"
    params:
        source="{source}",
        job=job("download", "Downloading {source}"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/download.py"


rule filter:
    """Read a corpus, drop empty texts and duplicates, filter by length, and sample."""
    input:
        data=data,
        test=lambda wildcards: ancient([str(file) for file in [setting("corpus", "test")(wildcards)] if file]),
    output:
        documents=CACHE / "filter/{corpus}/documents.parquet",
        dropped=CACHE / "filter/{corpus}/dropped.parquet",
    log:
        LOGS / "filter/{corpus}.log",
    benchmark:
        LOGS / "filter/{corpus}.tsv"
    conda:
        "../../envs/longstory.yaml"
    threads: cores("filter")
    resources:
        mem_mb=memory("filter"),
        runtime=minutes("filter"),
    params:
        dataset=setting("corpus", "dataset"),
        job=job("filter", "Reading and filtering {corpus}"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/filter.py"


rule fold_split:
    """Deal folds by label and length, keeping groups and near-duplicates together."""
    input:
        documents=rules.filter.output.documents,
    output:
        folds=CACHE / "fold_split/{corpus}/{folds}/folds.parquet",
    log:
        LOGS / "fold_split/{corpus}/{folds}.log",
    benchmark:
        LOGS / "fold_split/{corpus}/{folds}.tsv"
    conda:
        "../../envs/longstory.yaml"
    threads: cores("fold_split")
    resources:
        mem_mb=memory("fold_split"),
        runtime=minutes("fold_split"),
    params:
        dealing=setting("folds", "dealing"),
        job=job("fold_split", "Splitting {corpus}"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/fold_split.py"
