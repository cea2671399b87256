"""Setting up a course without JSON: course files, the question map and copies."""
