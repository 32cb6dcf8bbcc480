# The default study: how little of a long film review must a model read to get its sentiment?
# docs/settings.md describes every key. Other study files inherit nothing from this one.
name: imdb
datasets:
  - {name: imdb, source: imdb-sample, min_words: 511, sample: 400}
repeats: 5
budgets: [64]
strategies:
  - head
  - tail
  - head_tail
  - text_guide
  - evidence
  - name: abstractive
    model: google-t5/t5-small
    input_tokens: 256
    overflow: head_tail
    generation: {num_beams: 1, min_length: 30, max_length: 64}
  - full
  - until_sure
classifiers:
  - {name: e5, kind: mix, model: intfloat/e5-small-v2, words: false}
  - {name: mix, kind: mix, model: intfloat/e5-small-v2, strategies: [head, full, until_sure]}
  - {name: tfidf, kind: tfidf, strategies: [full]}
