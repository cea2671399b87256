"""Advice for a class or one of its sections, now and over the year."""
