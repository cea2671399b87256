"""Quiz result files, imported as evidence."""
