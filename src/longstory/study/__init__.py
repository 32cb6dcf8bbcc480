"""The settings of a study, typed and checked."""
