"""What to do next, for a student, a class and an author."""
