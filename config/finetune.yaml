# Fine-tuning on two cores: a two-layer BERT on long film reviews.
name: finetune
datasets:
  - {name: imdb, source: imdb-sample, min_words: 400}
budgets: [128]
strategies: [head, head_tail, text_guide]
classifiers:
  - {name: tiny_bert, kind: finetune, model: google/bert_uncased_L-2_H-128_A-2, epochs: 3, learning_rate: 3.0e-4}
