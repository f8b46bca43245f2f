"""The classic comparison of hill climbing, annealing, a genetic algorithm and MIMIC.

Runs classic_study.toml, and beside the report saves a sheet of plots for each problem.

    python examples/classic_study.py --out classic-study --workers 2
"""

import argparse
from pathlib import Path

from matplotlib.figure import Figure

import roframe as ro


def draw_sheet(study, family):
    """Curves and grids for the largest size, and quality and cost over all sizes."""
    runs = study.runs[study.runs["family"] == family].sort_values("size")
    smallest, largest = runs["problem"].iloc[[0, -1]]
    figure = Figure(figsize=(18, 11), layout="constrained")
    curves, sizes, grids = figure.subplots(3, 4)
    for ax, against in zip(curves, ["iterations", "evaluations", "seconds"], strict=False):
        study.plot_convergence(largest, against, ax=ax)
    study.plot_time_to_target(largest, ax=curves[3])
    for ax, measure in zip(sizes, ["value", "evaluations", "seconds"], strict=False):
        study.plot_scaling(family, measure, ax=ax)
    study.plot_dependency_tree(smallest, "mimic", ax=sizes[3])
    for ax, method in zip(grids, ["rhc", "sa", "ga", "mimic"], strict=True):
        study.plot_heat_map(largest, method, ax=ax)
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default="classic-study")
    for name in ("--workers", "--seeds", "--evaluations"):
        parser.add_argument(name, type=int)
    study = ro.compare(Path(__file__).with_suffix(".toml"), progress=True, **vars(parser.parse_args()))
    for family in study.families:
        draw_sheet(study, family).savefig(study.folder / f"{family}.png", dpi=90)
    print(study)
    print(f"Report: {study.folder / 'report.html'}")


if __name__ == "__main__":
    main()
