import pytest
from sklearn.utils.estimator_checks import check_estimator

from roframe.learn import Agglomerative, GaussianMixture, KMeans, KMedoids, SearchClustering, choose_k


@pytest.mark.parametrize(
    "estimator",
    [
        KMeans(2),
        KMedoids(2),
        GaussianMixture(2, evaluations=3),
        Agglomerative(),
        Agglomerative(linkage="average"),
        SearchClustering(evaluations=30),
    ],
    ids=repr,
)
def test_scikit_learns_checks_pass(estimator):
    outcomes = check_estimator(estimator, on_skip=None, on_fail=None)
    assert len(outcomes) > 30
    assert [(each["check_name"], each["exception"]) for each in outcomes if each["status"] == "failed"] == []


@pytest.mark.parametrize(
    "estimator", [KMeans(random_state=0), GaussianMixture(random_state=0), Agglomerative()], ids=repr
)
@pytest.mark.parametrize("criterion", ["silhouette", "bic"])
def test_the_true_number_of_clusters_is_chosen(blobs, estimator, criterion):
    choice = choose_k(estimator, blobs(4)[0], range(1, 7), criterion)
    assert (choice.k, len(set(choice.estimator.labels_)), list(choice.curve)) == (4, 4, [1, 2, 3, 4, 5, 6])
