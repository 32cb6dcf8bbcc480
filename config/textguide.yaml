# Text Guide's six research questions: the experiment of Fiok et al. 2021. It wants a GPU. See docs/textguide.md.
name: textguide
datasets:
  # RQ6: other data.
  - {name: imdb_full, source: imdb}
  - {name: imdb_510_1000, source: imdb, min_words: 511, max_words: 999}
  # These join once you supply the table. The length ranges are our reading of the paper's names for them.
  - &dmoz {name: dmoz_short, path: data/dmoz.feather, optional: true, top_classes: 30, min_words: 511, max_words: 999}
  - {<<: *dmoz, name: dmoz_medium, max_words: 1499}
  - {<<: *dmoz, name: dmoz_long, max_words: null}
budgets: [510]
strategies:
  - head
  - text_guide
  - {name: rq1, kind: text_guide, sweep: {size: [200, 4000, 10000]}}
  - {name: rq2, kind: text_guide, sweep: {ranking: [xgboost, tree_shap, kernel_shap, random]}}
  - {name: rq3, kind: text_guide, sweep: {occurrences: [1, 2, 3, 4, 5, all]}}
  - {name: rq4, kind: text_guide, sweep: {threshold: [1, 1.1, 1.2, 1.3, 1.4, 1.5]}}
  - {name: two_neighbours, kind: text_guide, neighbours: 2, datasets: [dmoz_long]}  # the paper's choice there
  - {name: tuned, kind: text_guide, tune: true}  # not in the paper
classifiers:
  - {name: albert, kind: embed, calibrate: false, model: albert/albert-base-v2, pooling: first, head: xgboost}
  # RQ5: other models.
  - &other
    name: roberta
    kind: embed
    calibrate: false
    model: FacebookAI/roberta-base
    pooling: first
    head: xgboost
    strategies: [head, text_guide, two_neighbours]
  - {<<: *other, name: squeezebert, model: squeezebert/squeezebert-uncased}
  - {<<: *other, name: distilbert, model: distilbert/distilbert-base-uncased}
  - {<<: *other, name: bert, model: google-bert/bert-base-uncased}
metric: mcc
