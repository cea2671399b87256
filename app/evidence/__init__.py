"""The evidence log, which is the truth that every figure derives from."""
