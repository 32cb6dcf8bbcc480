"""Cheap models that strategies and classifiers both use. What they learn is plain arrays."""
