"""Stored overlays, and the mastery read from them."""
