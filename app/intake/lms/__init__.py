"""What LTI and the Moodle sync share: a course's link to an LMS course, its schedule and its class list."""
