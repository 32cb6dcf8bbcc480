# config/indosum.yaml for two cores: a folder with IndoSum's five dev files, stand-in models, and one seed.
name: indosum-small
datasets:
  - name: indosum
    source: indosum
    path: data/indosum
    min_words: 210
    max_words: 460
    length_bins: [260, 310, 360, 410]
dev: from_heldout
unit: words
budgets: [70]
strategies:
  [full, head, middle, tail, head_middle, middle_tail, head_tail, head_middle_tail, gold_extractive, gold_abstractive]
classifiers:
  - {name: minilm, kind: embed, calibrate: false, model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, head: linear, max_tokens: 512}
  - {name: tiny_bert, kind: finetune, calibrate: false, model: google/bert_uncased_L-2_H-128_A-2, learning_rate: 5.0e-4, dropout: 0.1}
metric: macro_f1
