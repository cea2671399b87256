"""What every route shares: path handling, limits, the key check, problem documents and paging."""
