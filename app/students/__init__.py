"""A course's students, and the several ids that one student may have."""
