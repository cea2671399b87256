"""A receiver of xAPI statements. It keeps their evidence, and is no full learning record store."""
