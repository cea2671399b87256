"""What arrived for a course, what became of it, and what waits for a mapping."""
