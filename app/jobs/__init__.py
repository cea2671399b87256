"""Long work, queued in the database and run in child processes."""
