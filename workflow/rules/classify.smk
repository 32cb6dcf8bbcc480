rule encode:
    """Embed a shard of one strategy's texts with a frozen model, once for each distinct text."""
    input:
        documents=rules.filter.output.documents,
        shortened=rules.shorten.output.shortened,
        card=used_by("encoder", rules.fetch_model.output.card),
    output:
        vectors=CACHE / "encode/{corpus}/{folds}/{strategy}/{encoder}/{shard}/vectors.parquet",
    log:
        LOGS / "encode/{corpus}/{folds}/{strategy}/{encoder}/{shard}.log",
    benchmark:
        LOGS / "encode/{corpus}/{folds}/{strategy}/{encoder}/{shard}.tsv"
    conda:
        "../../envs/longstory.yaml"
    threads: cores("encode")
    resources:
        gpu=gpu,
        mem_mb=memory("encode"),
        runtime=minutes("encode"),
    params:
        encoding=setting("encoder", "encoding"),
        limit=setting("strategy", "limit"),
        shard="{shard}",
        job=job("encode", "Encoding {corpus}, {strategy}, for {encoder}, shard {shard}"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/encode.py"


rule classify:
    """Train a head or a linear model in every fold, and predict its test part."""
    input:
        documents=rules.filter.output.documents,
        folds=rules.fold_split.output.folds,
        shortened=rules.shorten.output.shortened,
        card=used_by("classifier", rules.fetch_model.output.card),
        vectors=used_by("classifier", rules.encode.output.vectors),
    output:
        predictions=CACHE / "classify/{corpus}/{folds}/{strategy}/{classifier}/seed{seed}/predictions.parquet",
    log:
        LOGS / "classify/{corpus}/{folds}/{strategy}/{classifier}/seed{seed}.log",
    benchmark:
        LOGS / "classify/{corpus}/{folds}/{strategy}/{classifier}/seed{seed}.tsv"
    conda:
        "../../envs/longstory.yaml"
    threads: cores("classify")
    resources:
        mem_mb=memory("classify"),
        runtime=minutes("classify"),
    params:
        classifier=setting("classifier", "classifier"),
        context=setting("classifier", "context"),
        code=setting("classifier", "code"),
        limit=setting("strategy", "limit"),
        seed="{seed}",
        until_sure=setting("strategy", "stopping"),
        repeating=True,
        job=job("classify", "Training {classifier} on {corpus}, {strategy}, seed {seed}"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/classify.py"


rule finetune:
    """Fine-tune in every fold, and predict its test part with the best dev epoch."""
    input:
        documents=rules.filter.output.documents,
        folds=rules.fold_split.output.folds,
        shortened=rules.shorten.output.shortened,
        card=used_by("classifier", rules.fetch_model.output.card),
    output:
        predictions=CACHE / "finetune/{corpus}/{folds}/{strategy}/{classifier}/seed{seed}/predictions.parquet",
    log:
        LOGS / "finetune/{corpus}/{folds}/{strategy}/{classifier}/seed{seed}.log",
    benchmark:
        LOGS / "finetune/{corpus}/{folds}/{strategy}/{classifier}/seed{seed}.tsv"
    conda:
        "../../envs/longstory.yaml"
    threads: cores("finetune")
    resources:
        gpu=gpu,
        mem_mb=memory("finetune"),
        runtime=minutes("finetune"),
    params:
        classifier=setting("classifier", "classifier"),
        context=setting("classifier", "context"),
        code=setting("classifier", "code"),
        limit=setting("strategy", "limit"),
        seed="{seed}",
        job=job("finetune", "Fine-tuning {classifier} on {corpus}, {strategy}, seed {seed}"),
    message:
        "{params.job[title]}"
    script:
        "../scripts/classify.py"
