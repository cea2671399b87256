"""Demo courses with simulated students."""

from app.admin.demo.loading import DEMO_COURSE, load_demo, read_demo_course

__all__ = ["DEMO_COURSE", "load_demo", "read_demo_course"]
