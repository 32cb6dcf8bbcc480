"""The workflow's steps. Each is a function of the same name as its file, from files and settings to a file."""
