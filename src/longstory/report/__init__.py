"""What people read: tables, figures and the ranking, all from a results folder alone."""
