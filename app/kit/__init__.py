"""What any service needs. Nothing here knows a subject."""
