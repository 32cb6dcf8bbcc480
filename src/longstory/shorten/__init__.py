"""The strategies, one file each, and the documents, rulers and spans that they share."""
