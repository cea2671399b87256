"""History charts, drawn by pygal and styled by the pages' own stylesheet. They hold no user's text."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from markupsafe import Markup

from app.tutoring.schemas.students import CourseHistory, ItemHistory

_MOST_DATES = 5


def course_chart(history: CourseHistory) -> Markup:
    chart = _chart(
        "StackedBar", [point.at for point in history.points], min_scale=2, max_scale=5, order_min=0
    )
    for standing in ("secure", "unclear", "weak"):
        chart.add(standing, [getattr(point, standing) for point in history.points])
    return _inline(chart)


def item_chart(history: ItemHistory) -> Markup:
    chart = _chart("Line", [point.at for point in history.points], range=(0, 100), dots_size=4)
    chart.x_labels = ["Start", *chart.x_labels]
    chart.y_labels = [{"value": value, "label": f"{value}%"} for value in (0, 30, 70, 100)]
    dots = [
        {"value": 100 * point.mastered, "node": {} if point.own else {"r": 0}} for point in history.points
    ]
    chart.add("mastered", [{"value": 100 * history.prior, "node": {"r": 0}}, *dots])
    return _inline(chart)


def _chart(kind: str, moments: Sequence[datetime], **options: Any) -> Any:
    import pygal

    chart = getattr(pygal, kind)(
        width=400,
        height=190,
        margin=10,
        margin_right=22,
        show_legend=False,
        truncate_label=-1,
        css=[],
        js=[],
        **options,
    )
    # Counted back from the latest, which is always named.
    step, last = len(moments) // _MOST_DATES + 1, len(moments) - 1
    chart.x_labels = [
        f"{at.day} {at:%b}" if (last - place) % step == 0 and place >= step - 1 else " "
        for place, at in enumerate(moments)
    ]
    return chart


def _inline(chart: Any) -> Markup:
    def bare(root: Any) -> Any:
        for parent in list(root.iter()):
            parent.attrib.pop("id", None)
            for child in list(parent):
                if child.tag in ("defs", "title", "desc") or "tooltip-overlay" in child.get("class", ""):
                    parent.remove(child)
        return root

    return Markup(chart.add_xml_filter(bare).render(disable_xml_declaration=True))
