# Truncation against summarization: the experiment of Mutasodirin and Prasojo 2021, with significance tests.
# 11 strategies, 5 folds and 5 repeats make 275 fine-tunings, so it wants a GPU. See docs/indosum.md.
name: indosum
datasets:
  - name: indosum
    source: indosum
    min_words: 210
    max_words: 460
    length_bins: [260, 310, 360, 410]
folds: 5
dev: from_heldout
seeds: [0, 1, 2, 3, 4]
unit: words  # the corpus's own tokens
budgets: [70]
strategies:
  - full
  - head
  - middle
  - tail
  - head_middle
  - middle_tail
  - head_tail
  - head_middle_tail
  - gold_extractive
  - gold_abstractive
  - name: abstractive
    model: cahya/bert2bert-indonesian-summarization
    generation:
      do_sample: true
      num_beams: 10
      top_k: 50
      top_p: 0.95
      temperature: 0.8
      min_length: 60
      max_length: 120
      length_penalty: 1.0
      early_stopping: true
      repetition_penalty: 2.5
      no_repeat_ngram_size: 2
      use_cache: true
classifiers:
  - name: distilbert
    kind: finetune
    calibrate: false
    model: cahya/distilbert-base-indonesian
    epochs: 5
    learning_rate: 2.0e-5
    batch_size: 16
    dropout: 0.1
    weight_decay: 0
    schedule: constant
    max_grad_norm: 1
baseline: head
metric: macro_f1
shards: 8
published:
  - source: Mutasodirin and Prasojo 2021, Table III (means over folds)
    scores:
      full: {macro_f1: 0.7863, accuracy: 0.9235}
      head: {macro_f1: 0.7780, accuracy: 0.9193}
      gold_extractive: {macro_f1: 0.7773, accuracy: 0.9133}
      head_tail: {macro_f1: 0.7759, accuracy: 0.9188}
      head_middle: {macro_f1: 0.7752, accuracy: 0.9159}
      gold_abstractive: {macro_f1: 0.7724, accuracy: 0.9125}
      head_middle_tail: {macro_f1: 0.7712, accuracy: 0.9185}
      abstractive: {macro_f1: 0.7667, accuracy: 0.9103}
      middle_tail: {macro_f1: 0.7502, accuracy: 0.9059}
      middle: {macro_f1: 0.7424, accuracy: 0.8973}
      tail: {macro_f1: 0.7370, accuracy: 0.8986}
