"""Neural networks trained by search."""

from roframe.learn.networks.estimators import NeuralClassifier, NeuralRegressor
from roframe.learn.networks.pytorch import TorchProblem, train_module

__all__ = ["NeuralClassifier", "NeuralRegressor", "TorchProblem", "train_module"]
