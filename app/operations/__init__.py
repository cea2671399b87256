"""Backup, restore, and the export and erasure of a student."""
