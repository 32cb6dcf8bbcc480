# Strategies and references on five corpora. docs/corpora.md says where to get the four under data/.
name: corpora
datasets:
  - {name: imdb, source: imdb-sample, min_words: 511}
  - {name: polarity, path: data/polarity.jsonl.gz, optional: true}
  - {name: bbc, path: data/bbc, optional: true}
  - {name: indosum, source: indosum, path: data/indosum, min_words: 210, max_words: 460, optional: true}
  - {name: hoax, path: data/hoax.csv, text: berita, label: tagging, optional: true}
budgets: [128]
strategies: [head, head_tail, random, extractive, text_guide, evidence, full, until_sure]
classifiers:
  - &english {name: e5, kind: mix, model: intfloat/e5-small-v2, words: false, datasets: [imdb, polarity, bbc]}
  - &indonesian
    <<: *english
    name: multilingual
    model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    datasets: [indosum, hoax]
  - {<<: *english, name: e5_mix, words: true, strategies: [head, full, until_sure]}
  - {<<: *indonesian, name: multilingual_mix, words: true, strategies: [head, full, until_sure]}
  - {kind: tfidf, strategies: [full]}
