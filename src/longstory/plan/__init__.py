"""From a study to the steps that it needs, each named by all that it depends on."""
