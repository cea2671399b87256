"""A forecast of final bands from a course's own quizzes, learnt from earlier years at the same point."""
