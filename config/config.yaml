# The default study: which 128 tokens of a long film review best keep its sentiment?
# docs/settings.md describes every key. Other study files inherit nothing from this one.
name: imdb
datasets:
  - {name: imdb, source: imdb-sample, min_words: 511, sample: 500}
budgets: [128]
strategies:
  - head
  - tail
  - head_tail
  - text_guide
  - evidence
  - name: abstractive
    model: google-t5/t5-small
    generation: {num_beams: 1, min_length: 30, max_length: 64}
  - full
classifiers:
  - {name: minilm, kind: embed, model: sentence-transformers/all-MiniLM-L6-v2, pooling: mean, head: linear}
  - {name: tfidf, kind: tfidf, strategies: [full]}
