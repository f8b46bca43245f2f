"""Trains one architecture by rhc, sa, ga and backpropagation, and plots loss and held-out score against time.

python examples/networks_beside_backpropagation.py --data digits --hidden 32 --seconds 5
"""

import argparse
import time
import warnings

import numpy as np
from matplotlib.figure import Figure
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from roframe.learn import NeuralClassifier


def split(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    X, X_test, y, y_test = train_test_split(X, y, stratify=y, random_state=0)
    scaler = StandardScaler().fit(X)
    return (scaler.transform(X), y), (scaler.transform(X_test), y_test)


def searched(optimizer, hidden, train, limits):
    """A new run for each time limit, since annealing fits its cooling to the limit."""
    for seconds in limits:
        model = NeuralClassifier(hidden, optimizer=optimizer, seconds=seconds, random_state=0).fit(*train)
        yield model.result_.seconds, model


def backpropagated(hidden, train, limit):
    """New runs of twice the epochs each. `partial_fit` would spend most of its time checking the data."""
    epochs, seconds = 1, 0.0
    while seconds < limit / 1.5:
        model = MLPClassifier(hidden, max_iter=epochs, n_iter_no_change=epochs, random_state=0)
        began = time.perf_counter()
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(*train)
        epochs, seconds = 2 * epochs, time.perf_counter() - began
        yield seconds, model


def draw(curves, path):
    figure = Figure(figsize=(10, 4), layout="constrained")
    loss, score = figure.subplots(1, 2)
    for name, (seconds, losses, scores) in curves.items():
        loss.loglog(seconds, losses, marker=".", label=name)
        score.semilogx(seconds, scores, marker=".")
    loss.set(xlabel="seconds", ylabel="training log loss, without the penalty")
    score.set(xlabel="seconds", ylabel="held-out accuracy")
    loss.legend()
    figure.savefig(path)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--data", choices=["breast_cancer", "digits", "iris", "wine"], default="breast_cancer"
    )
    parser.add_argument("--hidden", type=int, nargs="*", default=[16], help="units of each hidden layer")
    parser.add_argument("--seconds", type=float, default=1.0, help="the longest training")
    parser.add_argument("--out", default="networks.png")
    arguments = parser.parse_args(argv)

    train, test = split(arguments.data)
    limits = np.geomspace(arguments.seconds / 256, arguments.seconds, 9)
    trainings = {name: searched(name, arguments.hidden, train, limits) for name in ("rhc", "sa", "ga")}
    trainings["backpropagation"] = backpropagated(arguments.hidden, train, arguments.seconds)
    curves = {}
    for name, stages in trainings.items():
        points = [
            (seconds, log_loss(train[1], model.predict_proba(train[0])), model.score(*test))
            for seconds, model in stages
        ]
        curves[name] = np.transpose(points)
        print("{:<16} {:.2f} s  loss {:.4f}  held-out accuracy {:.3f}".format(name, *points[-1]))
    draw(curves, arguments.out)
    return curves


if __name__ == "__main__":
    main()
