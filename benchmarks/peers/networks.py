"""mlrose-ky's network, trained for a while by one of its algorithms."""

import time

import numpy as np


class _TimeIsUp(Exception):
    pass


def mlrose(file, hidden, algorithm, seconds):
    """Forward passes a second, and the held-out accuracy of the best weights among them."""
    import mlrose_ky
    from mlrose_ky.neural.fitness.network_weights import NetworkWeights

    data = np.load(file)
    classes = data["y"].max() + 1
    y = data["y"] if classes == 2 else np.eye(classes)[data["y"]]
    evaluate, seen = NetworkWeights.evaluate, {"count": 0, "loss": np.inf}

    def counted(self, state):
        loss = evaluate(self, state)
        seen["count"] += 1
        if loss < seen["loss"]:
            seen.update(loss=loss, weights=np.array(state))
        if time.perf_counter() - began > seconds:
            raise _TimeIsUp
        return loss

    options = {"hidden_nodes": [hidden], "algorithm": algorithm, "clip_max": 5, "random_state": 1}
    model = mlrose_ky.NeuralNetwork(max_iters=1, pop_size=4, **options).fit(data["X"], y)
    NetworkWeights.evaluate, began = counted, time.perf_counter()
    try:
        mlrose_ky.NeuralNetwork(max_iters=10**9, **options).fit(data["X"], y)
    except _TimeIsUp:
        rate = seen["count"] / (time.perf_counter() - began)
    model.fitted_weights = seen["weights"]
    predicted = model.predict(data["X_test"])
    labels = predicted.ravel() if classes == 2 else predicted.argmax(axis=1)
    return {"rate": rate, "accuracy": float((labels == data["y_test"]).mean())}
