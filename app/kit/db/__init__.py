"""Connections, transactions, bulk inserts and migrations."""
