"""The metrics of offline evaluations, which a leaderboard can hold and a threshold can name."""

import math
from dataclasses import dataclass

from core.schema.specs import suggestion


@dataclass(frozen=True)
class Metric:
    title: str
    better: int = 1
    """1 if more is better, -1 if less is, and 0 if that depends on the aim."""
    digits: int = 3
    is_at_k: bool = False
    is_share: bool = True


METRICS = {
    "ndcg": Metric("NDCG", is_at_k=True),
    "precision": Metric("Precision", is_at_k=True),
    "recall": Metric("Recall", is_at_k=True),
    "f1": Metric("F1", is_at_k=True),
    "hit_rate": Metric("Hit rate", is_at_k=True),
    "map": Metric("MAP"),
    "mrr": Metric("MRR"),
    "auc": Metric("AUC"),
    "mae": Metric("MAE", -1, is_share=False),
    "mse": Metric("MSE", -1, is_share=False),
    "rmse": Metric("RMSE", -1, is_share=False),
    "r2": Metric("R squared", is_share=False),
    "coverage": Metric("Coverage"),
    "gini": Metric("Gini", -1),
    "diversity": Metric("Diversity"),
    "novelty": Metric("Novelty", digits=2, is_share=False),
    "serendipity": Metric("Serendipity", digits=4),
    "popularity": Metric("Popularity", 0),
    "popularity_bias": Metric("Popularity bias", 0, is_share=False),
    "padding": Metric("Share of padding", -1),
    "training_seconds": Metric("Training (s)", -1, 3, is_share=False),
    "p50_ms": Metric("Median response (ms)", -1, 2, is_share=False),
    "p95_ms": Metric("p95 response (ms)", -1, 2, is_share=False),
    "p99_ms": Metric("p99 response (ms)", -1, 2, is_share=False),
    "model_mb": Metric("Model (MB)", -1, 1, is_share=False),
    "training_mb": Metric("Peak in training (MB)", -1, 1, is_share=False),
}


def label(name: str, k: int) -> str:
    """Return the metric's name in files, such as "ndcg@10"."""
    return f"{name}@{k}" if METRICS[name].is_at_k else name


def name_of(label: str) -> str:
    return label.partition("@")[0]


def title(label: str) -> str:
    name, at, k = label.partition("@")
    return METRICS[name].title + at + k


def standing(label: str, value: float | None) -> float:
    """Return a key that sorts the best value first, and an undefined one last."""
    return math.inf if value is None else -(METRICS[name_of(label)].better or 1) * value


def known(name: str) -> str:
    if name not in METRICS:
        raise ValueError(f"there is no metric called {name!r}; {suggestion(name, METRICS)}")
    return name
