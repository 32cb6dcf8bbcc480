# Several labels to a document: Reuters-21578 with its published ModApte split. docs/corpora.md gives the result.
name: reuters
datasets:
  # The test part scores the one choice. Its copies stay in training, as in the published figures.
  - {name: reuters, path: data/reuters.jsonl.gz, text: [title, body], label: topics, test: true, keep_copies: true}
folds: 3
strategies: [full]
classifiers: [{kind: tfidf}]
