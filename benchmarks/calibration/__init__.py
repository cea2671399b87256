"""Whether the mastery figure is right, all through a real server."""
