"""What has been made already, and whether it can be trusted."""
