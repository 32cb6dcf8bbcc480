# Strategies and references on five corpora. docs/corpora.md says where to get the four under data/.
name: corpora
datasets:
  - {name: imdb, source: imdb-sample, min_words: 511}
  - {name: polarity, path: data/polarity.jsonl.gz, optional: true}
  - {name: bbc, path: data/bbc, optional: true}
  - {name: indosum, source: indosum, path: data/indosum, min_words: 210, max_words: 460, optional: true}
  - {name: hoax, path: data/hoax.csv, text: berita, label: tagging, optional: true}
budgets: [128]
strategies: [head, head_tail, random, extractive, text_guide, evidence, full]
classifiers:
  - &english
    name: minilm
    kind: embed
    model: sentence-transformers/all-MiniLM-L6-v2
    head: linear
    datasets: [imdb, polarity, bbc]
  - &indonesian
    <<: *english
    name: multilingual
    model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    datasets: [indosum, hoax]
  - {<<: *english, name: minilm_tfidf, with_tfidf: true, strategies: [head, evidence]}
  - {<<: *indonesian, name: multilingual_tfidf, with_tfidf: true, strategies: [head, evidence]}
  - {kind: tfidf, strategies: [full]}
