"""What a file's ending says that it is."""

DELIMITED = (".csv", ".tsv", ".tab")
JSON = (".json", ".jsonl", ".ndjson")
COLUMNAR = (".parquet", ".pq", ".feather", ".arrow", ".ftr")
WORKBOOKS = (".xlsx", ".xlsm")
TABLES = DELIMITED + JSON + COLUMNAR + WORKBOOKS
PLAIN = (".txt", ".text", ".md", "")
PAGES = (".html", ".htm", ".xhtml")
FORMATTED = (".pdf", ".docx", *PAGES)


def kind_of(name: str) -> str:
    """A file name's ending in lower case, under any .gz."""
    stem, dot, ending = name.lower().removesuffix(".gz").rpartition(".")
    return dot + ending if stem else ""
