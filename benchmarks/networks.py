"""Networks trained by search: accuracy beside MLPClassifier, speed beside mlrose-ky, and growth with size.

`--seconds 10` gives each search the ten seconds in which it should match backpropagation.
"""

import harness  # isort: skip

import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

import roframe as ro
from roframe.learn import NeuralClassifier

HIDDEN = {"breast_cancer": 16, "digits": 32}
ALGORITHMS = {"rhc": "random_hill_climb", "sa": "simulated_annealing", "ga": "genetic_alg"}


def split(name, seed):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    X, X_test, y, y_test = train_test_split(X, y, stratify=y, random_state=seed)
    scaler = StandardScaler().fit(X)
    return {"X": scaler.transform(X), "y": y, "X_test": scaler.transform(X_test), "y_test": y_test}


def percent_right(model, data):
    return 100 * model.fit(data["X"], data["y"]).score(data["X_test"], data["y_test"])


def rate(model):
    return model.result_.evaluations / model.result_.seconds


def accuracy(arguments):
    table = harness.Table("data", "trained by", "seconds", "held-out %", "points above the MLP", "worst seed")
    for name, hidden in HIDDEN.items():
        splits = [split(name, seed) for seed in range(arguments.seeds)]
        began = time.perf_counter()
        theirs = [percent_right(MLPClassifier(hidden, random_state=s), d) for s, d in enumerate(splits)]
        table.row(name, "MLPClassifier", (time.perf_counter() - began) / len(splits), np.mean(theirs), "", "")
        for optimizer in ALGORITHMS:
            model = NeuralClassifier(hidden, optimizer=optimizer, seconds=arguments.seconds)
            ours = [percent_right(model.set_params(random_state=s), d) for s, d in enumerate(splits)]
            gaps = np.subtract(ours, theirs)
            table.row(
                name, optimizer, arguments.seconds, np.mean(ours), f"{gaps.mean():+.1f}", f"{gaps.min():+.1f}"
            )


def speed(arguments):
    table = harness.Table(
        "data", "optimizer", "evaluations/s", "mlrose-ky", "ratio", "held-out %", "mlrose-ky's held-out %"
    )
    for name, hidden in HIDDEN.items():
        data = split(name, 0)
        with tempfile.TemporaryDirectory() as folder:
            np.savez(file := Path(folder) / "data.npz", **data)
            for optimizer, algorithm in ALGORITHMS.items():
                model = NeuralClassifier(
                    hidden, optimizer=optimizer, seconds=arguments.seconds, random_state=0
                )
                right = percent_right(model, data)
                options = {
                    "file": file,
                    "hidden": hidden,
                    "algorithm": algorithm,
                    "seconds": arguments.seconds,
                }
                peer = harness.peer(arguments, "networks.mlrose", **options)
                ratio = rate(model) / peer["rate"]
                table.row(name, optimizer, rate(model), peer["rate"], ratio, right, 100 * peer["accuracy"])


def sizes(arguments):
    table = harness.Table("examples", "layers", "activation", "us a move", "us a whole pass", "ratio")
    for examples, hidden, activation in [
        (1000, (), "relu"),
        (1000, (32,), "relu"),
        (1000, (32,), "tanh"),
        (1000, (32, 32), "relu"),
        (1000, (320,), "relu"),
        (10_000, (32,), "relu"),
        (100_000, (32,), "relu"),
    ]:
        X, y = datasets.make_classification(examples, 50, n_informative=20, n_classes=5, random_state=0)
        problem = ro.problem("network", X=X, y=y, hidden_layer_sizes=hidden, activation=activation)
        runs = [
            ro.solve(problem, optimizer, seconds=arguments.seconds / 2, seed=0) for optimizer in ("rhc", "ga")
        ]
        move, whole = (1e6 * run.seconds / run.evaluations for run in runs)
        table.row(examples, "-".join(map(str, (50, *hidden, 5))), activation, move, whole, whole / move)


SECTIONS = {"accuracy": accuracy, "speed": speed, "sizes": sizes}

if __name__ == "__main__":
    parser = harness.parser(__doc__, seeds=5)
    parser.add_argument("--seconds", type=float, default=2.0, help="for each search")
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; by default all")
    arguments = parser.parse_args()
    for unknown in set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown}")
    warnings.simplefilter("ignore", ConvergenceWarning)
    for section in arguments.sections or SECTIONS:
        SECTIONS[section](arguments)
