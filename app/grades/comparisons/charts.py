"""Charts as SVG that holds no script and needs no other file or host."""

from collections.abc import Mapping
from typing import Any

import pygal
from pygal.style import Style

from app.bayes import Metrics
from app.grades.comparisons.options import CONTENDERS, SHARES

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
_BLUE, _ORANGE, _GREEN, _PINK, _SKY, _RED = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"


def metrics_chart(metrics: Mapping[str, Metrics], *, title: str) -> str:
    """A group of bars for each classifier, the most accurate on top."""
    names = sorted(metrics, key=lambda name: metrics[name].accuracy)
    chart = pygal.HorizontalBar(
        title=title,
        height=130 + 80 * len(names),
        range=(0, 100),
        x_title="Per cent",
        css=(*pygal.Config.css.value, "inline:{{ id }}.text-overlay text.value { text-anchor: start; }"),
        margin_right=40,
        width=900,
        truncate_label=-1,
        legend_at_bottom=True,
        legend_at_bottom_columns=5,
        print_values=True,
        print_values_position="top",
        formatter=lambda share: f"{share:.1f}",
        style=_style(_BLUE, _ORANGE, _GREEN, _PINK, _SKY),
    )
    chart.x_labels = [CONTENDERS[name] for name in names]
    for field, label in SHARES.items():
        chart.add(label, [100 * getattr(metrics[name], field) for name in names])
    return _render(chart)


def scatter_chart(outcomes: Mapping[str, Mapping[str, tuple[float, float]]], *, across: str, up: str) -> str:
    """`outcomes` gives the wins, ties and losses of `up`: each a set's two accuracies, in per cent."""
    lowest = min(min(point) for points in outcomes.values() for point in points.values()) // 10 * 10
    chart = pygal.XY(
        title=f"{up} against {across}",
        x_title=f"Accuracy of {across}, %",
        y_title=f"Accuracy of {up}, %",
        width=600,
        height=620,
        range=(lowest, 100),
        xrange=(lowest, 100),
        legend_at_bottom=True,
        legend_at_bottom_columns=4,
        style=_style(_BLUE, "#777777", _RED, "#bbbbbb"),
    )
    for outcome, points in outcomes.items():
        dots = [{"value": point, "label": name} for name, point in points.items()]
        chart.add(f"{outcome}: {len(dots)}", dots, stroke=False, dots_size=5)
    chart.add("equal", [(lowest, lowest), (100, 100)], show_dots=False)
    return _render(chart)


def _style(*colours: str) -> Any:
    return Style(
        colors=colours,
        background="white",
        plot_background="white",
        foreground="#222222",
        font_family="sans-serif",
        opacity=1,
        guide_stroke_color="#dddddd",
        major_guide_stroke_color="#dddddd",
        label_font_size=13,
        major_label_font_size=13,
        value_font_size=11,
        value_colors=("#222222",) * len(colours),
    )


def _render(chart: Any) -> str:
    def without_scripts(root: Any) -> Any:
        for parent in list(root.iter()):
            for script in parent.findall("script"):
                parent.remove(script)
        return root

    svg: str = chart.add_xml_filter(without_scripts).render(is_unicode=True)
    return svg
