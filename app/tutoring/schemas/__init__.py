"""The shapes of tutoring requests and replies."""
