"""The winner of a study as a folder that predicts."""
