"""Tune a support vector classifier over a Mixed space, and test the winner on rows it has never seen.

python examples/tune_model.py [EVALUATIONS] [WORKERS]
"""

import sys

from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import roframe as ro

SPACE = ro.Mixed(
    kernel=ro.Choice(["rbf", "poly", "sigmoid"]),
    C=ro.Reals(1e-2, 1e3, log=True),
    gamma=ro.Reals(1e-4, 1, log=True),
    degree=ro.Integers(2, 5),
)


def model(settings):
    return make_pipeline(StandardScaler(), SVC(**settings))


def main(evaluations=120, workers=1):
    rows, labels = load_wine(return_X_y=True)
    train, test, train_labels, test_labels = train_test_split(rows, labels, stratify=labels, random_state=0)

    def accuracy(settings):
        return cross_val_score(model(settings), train, train_labels, cv=3).mean()

    result = ro.maximize(accuracy, SPACE, "ga", evaluations=evaluations, seed=0, cache=True, workers=workers)
    # The search chose its best score from many, so that score flatters. The held-out one does not.
    held_out = model(result.x).fit(train, train_labels).score(test, test_labels)
    print(result.x)
    print(f"search score {result.value:.3f}, held-out accuracy {held_out:.3f}")
    return held_out


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
