# RQ4 of config/textguide.yaml for two cores. A threshold matters only near the budget, so this keeps the paper's 510.
name: textguide-threshold
datasets:
  - {name: imdb, source: imdb-sample, min_words: 511}
budgets: [510]
strategies:
  - head
  - {name: rq4, kind: text_guide, sweep: {threshold: [1, 1.1, 1.2, 1.3, 1.4, 1.5]}}
classifiers:
  - {name: tiny_bert, kind: embed, calibrate: false, model: google/bert_uncased_L-2_H-128_A-2}
