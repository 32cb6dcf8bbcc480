# Does rounding to 8 bits cost any score? docs/speed.md gives the result, and docs/corpora.md the corpora.
name: int8
datasets:
  - {name: imdb, source: imdb-sample, min_words: 511, sample: 1000}
  - {name: polarity, path: data/polarity.jsonl.gz, optional: true, sample: 1000}
  - {name: bbc, path: data/bbc, optional: true, sample: 1000}
strategies: [tail]
classifiers:
  - &exact {name: exact, kind: mix, model: intfloat/e5-small-v2, words: false}
  - {<<: *exact, name: int8, int8: true}
