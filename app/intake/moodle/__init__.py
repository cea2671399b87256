"""The sync that fetches a Moodle course's students and quiz marks through its web services."""
