# What a budget buys on long film reviews, beside references that read the whole document.
name: budgets
datasets:
  - {name: imdb, source: imdb-sample, min_words: 511}
budgets: [32, 128, 254]
strategies: [head, {name: evidence, budgets: [32, 128]}, full]
classifiers:
  - &minilm {name: minilm, kind: embed, model: sentence-transformers/all-MiniLM-L6-v2, head: linear, strategies: [head, evidence]}
  - {<<: *minilm, name: chunk_mean, chunks: mean, strategies: [full]}
  - {<<: *minilm, name: chunk_max, chunks: max, strategies: [full]}
  - {<<: *minilm, name: chunk_attention, chunks: attention, strategies: [full]}
  - {kind: tfidf, strategies: [full]}
