"""A demo course with a simulated class."""

from app.admin.demo.loading import DEMO_COURSE, load_demo, read_demo_course

__all__ = ["DEMO_COURSE", "load_demo", "read_demo_course"]
