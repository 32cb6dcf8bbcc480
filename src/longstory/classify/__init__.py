"""The classifiers, one file a kind, behind one interface."""
