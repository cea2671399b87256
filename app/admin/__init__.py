"""Running the service: serving, health, backups, privacy and the demo."""
