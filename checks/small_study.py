"""A study with every kind of job, on real reviews and real models, that takes about a minute."""

from pathlib import Path

import pandas as pd
import yaml

TINY_BERT = "google/bert_uncased_L-2_H-128_A-2"


def write_study(folder: Path, *, neural: bool = True) -> Path:
    summary = {"kind": "abstractive", "input_tokens": 32, "generation": {"max_length": 8, "min_length": 4}}
    classifiers = [
        {"name": "frozen", "kind": "embed", "model": TINY_BERT},
        {"name": "tuned", "kind": "finetune", "model": TINY_BERT, "epochs": 2, "strategies": ["head"]},
    ]
    study = {
        "name": "check",
        "datasets": [{"name": "imdb", "source": "imdb-sample", "min_words": 200, "sample": 200}],
        "folds": 3,
        "budgets": [32],
        "strategies": ["head", "text_guide", summary] if neural else ["head"],
        "classifiers": classifiers if neural else [{"kind": "tfidf"}],
    }
    folder.mkdir(parents=True)
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    return folder


def predictions(folder: Path) -> pd.DataFrame:
    return pd.read_parquet(folder / "results/check/predictions.parquet")
