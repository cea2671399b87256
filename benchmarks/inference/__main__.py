import argparse
from pathlib import Path
from statistics import geometric_mean

from benchmarks.inference import growth, in_process, over_http
from benchmarks.inference.measuring import duration, print_table
from tests.data import ROOT
from tests.server import Server

PARTS = ("races", "http", "errors", "compile", "untuned", "growth", "pgmpy")


def print_races(title, races):
    rows = (
        (
            r.work,
            r.course,
            duration(r.ours),
            duration(r.theirs),
            r.engine,
            f"{r.ratio:,.1f}x",
            (r.target and f"{r.target}x") or "",
        )
        for r in races
    )
    print_table(
        title, ["Work", "Course", "masterymap", "pyAgrum", "Its fastest engine", "Ratio", "Target"], rows
    )


def draw(races, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 0.32 * len(races) + 1.2), layout="constrained")
    axes = figure.subplots()
    for work in dict.fromkeys(race.work for race in races):
        places = [place for place, race in enumerate(races) if race.work == work]
        axes.bar_label(axes.barh(places, [races[p].ratio for p in places], label=work), fmt=" {:.3g}x")
    axes.set_yticks(range(len(races)), [race.course for race in races])
    axes.set(xscale="log", xlim=(1, 2 * max(race.ratio for race in races)), xlabel="Times as fast as pyAgrum")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.inference")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS[:-1], help="pgmpy takes minutes")
    parser.add_argument("--sample", type=int, default=8, help="students that pyAgrum is timed on, of a class")
    parser.add_argument("--seed", type=int, default=2027, help="of the made-up graphs")
    parser.add_argument("--chart", type=Path, default=ROOT / "docs" / "benchmarks" / "inference.png")
    options = parser.parse_args()

    races = []
    if "races" in options.only:
        order = [in_process.UPDATE, in_process.CLASS, in_process.LOOPY]
        races += sorted(in_process.races(sample=options.sample), key=lambda race: order.index(race.work))
    if "http" in options.only:
        with Server() as server:
            header = ["Course", "Status when loaded as published", "Largest difference from pyAgrum"]
            print_table("Agreement through a server", header, over_http.agreement(server))
            races += over_http.races(server, sample=options.sample)
            print(f"\nStart to first answer: {duration(over_http.first_answer(server))} (target 3 s).")
    if races:
        print_races("Speed", races)
    if "races" in options.only:
        print()
        for work, target in ((in_process.UPDATE, 150), (in_process.CLASS, 100)):
            mean = geometric_mean(race.ratio for race in races if race.work == work)
            print(f"{work}: geometric mean {mean:.0f}x (target {target}x).")
        if "http" in options.only:
            draw(races, options.chart)
    if "errors" in options.only:
        header = ["Tables", "Exact", "masterymap", "pyAgrum's loopy propagation"]
        print_table("Largest error on common-core-k5", header, in_process.errors())
    if "compile" in options.only:
        header = [
            "Course",
            "Items",
            "Largest clique",
            "Cells",
            "Cut edges",
            "Load",
            "MB kept / peak",
            "Update",
        ]
        print_table("Compiling", header, growth.compile_costs(options.seed))
    if "untuned" in options.only:
        print_races("Made-up graphs", growth.untuned_races(options.seed))
    if "growth" in options.only:
        print_table(
            "Ten times the size", ["Items", "Students", "Answers each", "Time", "Growth"], growth.tenfold()
        )
    if "pgmpy" in options.only:
        print_table("pgmpy", ["Course", "Engine", "One update", "Ratio"], in_process.pgmpy_times())


if __name__ == "__main__":
    main()
