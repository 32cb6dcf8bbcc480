# RQ1 to RQ3 and RQ5 of config/textguide.yaml for two cores: fewer reviews, smaller models, a smaller budget.
name: textguide-small
datasets:
  - {name: imdb, source: imdb-sample, min_words: 511}
budgets: [64]
strategies:
  - head
  - text_guide
  - {name: rq1, kind: text_guide, sweep: {size: [200, 4000, 10000]}}
  - {name: rq2, kind: text_guide, sweep: {ranking: [xgboost, tree_shap, kernel_shap, random]}}
  - {name: rq3, kind: text_guide, sweep: {occurrences: [1, 2, 3, 4, 5, all]}}
  - {name: tuned, kind: text_guide, tune: true}
classifiers:
  - {name: minilm, kind: embed, calibrate: false, model: sentence-transformers/all-MiniLM-L6-v2}
  - {name: distilbert, kind: embed, calibrate: false, model: distilbert/distilbert-base-uncased, pooling: first, strategies: [head, text_guide]}
