"""Practice and review, on simulated learners who do not follow our model. See docs/benchmarks/practice.md."""

import argparse

import numpy as np

from tests.tutoring import learners as sim

THRESHOLDS = (0.8, 0.85, 0.9, 0.95, 0.98, 0.99)
MOST_QUESTIONS = 500
SAME_LEARNING = 0.95


def practice(learners, kinds):
    print("Learner | Five in a row | Tracing (threshold) | Ours | Saved | Ours stops at | Five stops at")
    for name, kind in list(sim.KINDS.items())[kinds]:

        def run(tutor, kind=kind):
            runs = [
                sim.learning_curve(
                    tutor(before, compiled), sim.Learner(kind, before, seed), most=MOST_QUESTIONS
                )
                for before, compiled, seed in learners
            ]
            return np.mean([curve for curve, _ in runs], axis=0), np.mean([asked for _, asked in runs])

        five, five_asked = run(lambda before, _: sim.five_in_a_row(before))

        def needed(curve, five=five):
            reached = curve >= SAME_LEARNING * five[-1]
            return reached.argmax() if reached.any() else np.inf

        tracing, threshold = min(
            (
                needed(run(lambda before, _, level=level: sim.knowledge_tracing(before, threshold=level))[0]),
                level,
            )
            for level in THRESHOLDS
        )
        ours, asked = run(lambda _, compiled: sim.our_tutor(compiled))
        saved = f"{1 - needed(ours) / needed(five):.0%}"
        ends = f"{asked:.0f}, {ours[-1]:.1f} items", f"{five_asked:.0f}, {five[-1]:.1f} items"
        print(
            name, needed(five), f"{tracing} ({threshold})", needed(ours), saved, *ends, sep=" | ", flush=True
        )


def review(learners, _):
    print("Questions a day | No review | Random | Ours | Lead over random")
    for a_day in (1, 2):
        kept = np.array([sim.retention(compiled, seed, a_day=a_day) for _, compiled, seed in learners])
        lead = kept[:, 2] - kept[:, 1]
        print(
            a_day,
            *kept.mean(axis=0).round(3),
            f"{lead.mean():+.3f} ± {lead.std() / len(lead) ** 0.5:.3f}",
            sep=" | ",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["practice", "review"])
    parser.add_argument("--courses", type=int, nargs="+", default=range(3, 9), help="Their seeds.")
    parser.add_argument("--learners", type=int, default=20, help="Of each kind, in each course.")
    parser.add_argument("--kind", type=int, help="Only the kind at this place.")
    given = parser.parse_args()
    graphs = {seed: sim.random_graph(24, np.random.default_rng(seed)) for seed in given.courses}
    courses = {seed: sim.compile_graph(graph) for seed, graph in graphs.items()}
    learners = [(graphs[seed], courses[seed], (seed, n)) for seed in graphs for n in range(given.learners)]
    kinds = slice(None) if given.kind is None else slice(given.kind, given.kind + 1)
    for part in given.parts:
        {"practice": practice, "review": review}[part](learners, kinds)
