"""Groups of users with like tastes. They only sort the results: no recommender sees them."""

import warnings
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from analysis.offline.plan import Plan
from analysis.offline.quality import Result
from analysis.offline.splits import generator
from catalogues.data import Array, CatalogueData
from core.background.jobs import Progress

_DIMENSIONS = 10
_SILHOUETTE_SAMPLE = 3_000
_FAVOURITES = 3


def tastes(likes: Any, seed: int) -> Array:
    """Return each user's likes in a few dimensions, at length 1, so that liking more is no other taste."""
    users, sizes, _ = randomized_svd(
        normalize(likes).astype(float), min(_DIMENSIONS, *likes.shape), random_state=seed
    )
    return normalize(users * sizes)


def find(plan: Plan, data: CatalogueData, progress: Progress) -> Result:
    """Cluster the users by k-means, with the number of clusters that has the best silhouette."""
    likes = data.load_ratings().likes(len(data.items)).tocsr()
    users = np.flatnonzero(np.diff(likes.indptr))
    likes = likes[users]
    points = tastes(likes, plan.seed)
    sample = generator(plan.seed, "silhouette").permutation(len(users))[:_SILHOUETTE_SAMPLE]
    tried = dict[int, tuple[float, Array]]()
    for count in [plan.clusters] if plan.clusters else range(2, 9):
        progress(count / 20, f"Trying {count} clusters")
        if count < len(users):
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                labels = KMeans(count, n_init=3, random_state=plan.seed).fit_predict(points)
            if len(np.unique(labels)) == count and len(np.unique(labels[sample])) > 1:
                tried[count] = float(silhouette_score(points[sample], labels[sample])), labels
    if not tried:
        return {"reason": "too few users have different likes"}, {}
    silhouette, labels = max(tried.values(), key=lambda each: each[0])
    labels = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]  # the largest first
    centres = np.array([points[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    spread, overall, groups = np.linalg.norm(points - centres[labels], axis=1), likes.mean(axis=0), []
    for label, centre in enumerate(centres):
        favourites = np.argsort(overall - likes[labels == label].mean(axis=0), kind="stable")[:_FAVOURITES]
        groups.append(
            {
                "users": int((labels == label).sum()),
                "within": float(spread[labels == label].mean()),
                "to_nearest": float(np.sort(np.linalg.norm(centres - centre, axis=1))[1]),
                "favourites": [data.items[item].title for item in favourites],
            }
        )
    of_everybody = np.full(data.user_count, -1)
    of_everybody[users] = labels
    figures = {
        "silhouette": silhouette,
        "within": float(spread.mean()),
        "between": float(pdist(centres).mean()),
    }
    return figures | {"groups": groups}, {"labels": of_everybody}
