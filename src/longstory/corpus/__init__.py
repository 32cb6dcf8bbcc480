"""From a source or a user's file to filtered documents in folds."""
