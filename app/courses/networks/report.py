"""How a course was compiled, in the course's own ids."""

from collections.abc import Iterable

from app.courses.compiled import CompiledCourse
from app.courses.networks.schemas import CompileReport, SeparatorDocument


def compile_report(compiled: CompiledCourse) -> CompileReport:
    from app.inference import DEFAULT_BUDGET

    model = compiled.model
    names, parents, report = model.node_names, model.network.network.parents, model.network.report()

    def pairs(edges: Iterable[tuple[int, int]]) -> list[tuple[str, str]]:
        return [(names[one], names[other]) for one, other in edges]

    implied = []
    for item, listed in enumerate(model.prerequisites):
        used = list(parents[item])
        for node in used:
            used.extend(parents[node] if node >= len(model.items) else ())
        implied += [(prerequisite, item) for prerequisite in sorted(set(listed).difference(used))]
    return CompileReport(
        exact=report.exact,
        cells=report.cells,
        budget=DEFAULT_BUDGET,
        hidden_nodes=list(names[len(model.items) :]),
        implied_edges=pairs(implied),
        moral_edges=pairs(report.moral_edges),
        fill_in_edges=pairs(report.fill_in_edges),
        cliques=[[names[node] for node in clique] for clique in report.cliques],
        separators=[
            SeparatorDocument(cliques=separator.cliques, items=[names[node] for node in separator.nodes])
            for separator in report.separators
        ],
        cut_edges=pairs(report.cut_edges),
    )
