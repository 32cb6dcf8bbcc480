# config/textguide.yaml for two cores: the long reviews of imdb-sample, small models, and a smaller budget.
name: textguide-small
datasets:
  - {name: imdb, source: imdb-sample, min_words: 511, max_words: 999}
budgets: [128]
strategies:
  - head
  - text_guide
  - {name: rq1, kind: text_guide, sweep: {size: [200, 4000, 10000]}}
  - {name: rq2, kind: text_guide, sweep: {ranking: [xgboost, tree_shap, kernel_shap, random]}}
  - {name: rq3, kind: text_guide, sweep: {occurrences: [1, 2, 3, 4, 5, all]}}
  - {name: tuned, kind: text_guide, tune: true}
classifiers:
  - {name: bert_mini, kind: embed, model: google/bert_uncased_L-4_H-256_A-4, head: xgboost}
  - {name: minilm, kind: embed, model: sentence-transformers/all-MiniLM-L6-v2, head: xgboost, strategies: [head, text_guide, tuned]}
