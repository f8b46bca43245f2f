"""Forward selection by scikit-learn and mlxtend, and the models and tables that both sides use."""

import time
import warnings

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

MODELS = {
    "GaussianNB": GaussianNB(),
    "LDA": LinearDiscriminantAnalysis(),
    "Ridge": Ridge(),
    "kNN": KNeighborsClassifier(),
    "kNN regression": KNeighborsRegressor(),
    "logistic": LogisticRegression(),
    "forest": RandomForestClassifier(10, random_state=0),
}


def forward(library, model, arrays, size):
    """The CPU seconds of one whole fit, after a small one, and the chosen columns."""
    with np.load(arrays) as saved:
        x, y = saved["x"], saved["y"]

    def fit(x, size):
        if library == "mlxtend":
            from mlxtend.feature_selection import SequentialFeatureSelector

            return SequentialFeatureSelector(MODELS[model], size, cv=5).fit(x, y).k_feature_idx_
        from sklearn.feature_selection import SequentialFeatureSelector

        return SequentialFeatureSelector(MODELS[model], n_features_to_select=size).fit(x, y).get_support(True)

    with warnings.catch_warnings(action="ignore"):
        fit(x[:, -2:], 1)
        began = time.process_time()
        columns = fit(x, size)
    return {"seconds": time.process_time() - began, "columns": sorted(map(int, columns))}
