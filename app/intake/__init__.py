"""The ways that evidence comes in, and the inbox that reports on them."""
