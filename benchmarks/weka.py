"""Fitting and prediction beside Weka on simulated tables. Needs a JDK and Debian's `weka`."""

import argparse
import subprocess
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np

from app.bayes import Column, Table, make_classifier

PEERS = {"hnb": "HNB", "aode": "AODE", "nb": "NaiveBayes"}
# Each shape gives the levels that its attributes take in turn, and its number of classes.
SHAPES = {
    "2-5 levels, 5 classes": ((2, 3, 4, 5), 5),
    "2 levels, 2 classes": ((2,), 2),
    "10 levels, 5 classes": ((10,), 5),
}
ATTRIBUTES = 32


def simulate(rows, levels, classes):
    """Each attribute depends on the class and on the attribute before it."""
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=rows)
    sizes, columns = np.resize(levels, ATTRIBUTES), [np.zeros(rows, dtype=int)]
    for size in sizes:
        chances = random.dirichlet(np.full(size, 4.0), size=(classes, max(levels)))[labels, columns[-1]]
        columns.append((random.random((rows, 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1))
    described = tuple(Column(f"a{i}", tuple(map(str, range(size)))) for i, size in enumerate(sizes))
    return Table(described, np.column_stack(columns[1:]).astype(float)), labels


def write_arff(path, table, labels):
    columns = [*table.columns, Column("class", tuple(map(str, range(labels.max() + 1))))]
    attributes = "".join(f"@attribute {column.name} {{{','.join(column.levels)}}}\n" for column in columns)
    header = f"@relation simulated\n{attributes}@data"
    np.savetxt(path, np.column_stack([table.values, labels]), "%d", ",", header=header, comments="")


def time_weka(path, peer, *, jar, rounds):
    harness = Path(__file__).with_name("WekaTiming.java")
    command = ["java", "-cp", jar, harness, path, f"weka.classifiers.bayes.{peer}", str(rounds)]
    fit, predict, *probabilities = map(float, subprocess.check_output(command).split())
    return fit, predict, np.array(probabilities)


def time_ours(algorithm, table, labels, *, rounds):
    model = make_classifier(algorithm)
    fit = min(
        timeit.repeat(lambda: model.fit(table, labels), timer=time.process_time, number=1, repeat=rounds)
    )
    predict = min(
        timeit.repeat(lambda: model.predict_proba(table), timer=time.process_time, number=1, repeat=rounds)
    )
    return fit, predict, model.predict_proba(table[:1000]).ravel()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument(
        "--rounds", type=int, default=5, help="the best counts; the first warms both sides up"
    )
    parser.add_argument("--jar", default="/usr/share/java/weka.jar")
    options = parser.parse_args()
    print("| Table | Classifier | Fit, ms | Weka | Ratio | Predict, ms | Weka | Ratio | Largest difference |")
    print("|---|---|" + "--:|" * 7)
    for shape, (levels, classes) in SHAPES.items():
        table, labels = simulate(options.rows, levels, classes)
        with tempfile.TemporaryDirectory() as folder:
            write_arff(path := Path(folder, "table.arff"), table, labels)
            for algorithm, peer in PEERS.items():
                theirs = time_weka(path, peer, jar=options.jar, rounds=options.rounds)
                ours = time_ours(algorithm, table, labels, rounds=options.rounds)
                cells = [
                    f"{ours[i] * 1e3:.0f} | {theirs[i] * 1e3:.0f} | {theirs[i] / ours[i]:.1f}" for i in (0, 1)
                ]
                print(f"| {shape} | {peer} | {' | '.join(cells)} | {np.abs(ours[2] - theirs[2]).max():.0e} |")


if __name__ == "__main__":
    main()
