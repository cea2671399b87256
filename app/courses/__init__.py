"""Courses: their items, their questions and the student model built from them."""
