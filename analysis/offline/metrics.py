"""The figures that a leaderboard can hold, and that a threshold can name."""

from dataclasses import dataclass

from core.specs import suggestion


@dataclass(frozen=True)
class Metric:
    title: str
    family: str
    better: int = 1
    """1 if more is better, -1 if less is, and 0 if that depends on the aim."""
    digits: int = 3
    is_at_k: bool = False
    is_share: bool = True


METRICS = {
    "ndcg": Metric("NDCG", "ranking", is_at_k=True),
    "precision": Metric("Precision", "ranking", is_at_k=True),
    "recall": Metric("Recall", "ranking", is_at_k=True),
    "f1": Metric("F1", "ranking", is_at_k=True),
    "hit_rate": Metric("Hit rate", "ranking", is_at_k=True),
    "map": Metric("MAP", "ranking"),
    "mrr": Metric("MRR", "ranking"),
    "auc": Metric("AUC", "ranking"),
    "mae": Metric("MAE", "rating", -1, is_share=False),
    "mse": Metric("MSE", "rating", -1, is_share=False),
    "rmse": Metric("RMSE", "rating", -1, is_share=False),
    "r2": Metric("R squared", "rating", is_share=False),
    "coverage": Metric("Coverage", "beyond"),
    "gini": Metric("Gini", "beyond", -1),
    "diversity": Metric("Diversity", "beyond"),
    "novelty": Metric("Novelty", "beyond", digits=2, is_share=False),
    "serendipity": Metric("Serendipity", "beyond"),
    "popularity": Metric("Popularity", "beyond", 0),
    "popularity_bias": Metric("Popularity bias", "beyond", 0, is_share=False),
    "padding": Metric("Share of padding", "beyond", -1),
    "training_seconds": Metric("Training, s", "cost", -1, 2, is_share=False),
    "p50_ms": Metric("A list, median ms", "cost", -1, 2, is_share=False),
    "p95_ms": Metric("A list, p95 ms", "cost", -1, 2, is_share=False),
    "p99_ms": Metric("A list, p99 ms", "cost", -1, 2, is_share=False),
    "model_mb": Metric("Model, MB", "cost", -1, 1, is_share=False),
    "training_mb": Metric("Peak in training, MB", "cost", -1, 1, is_share=False),
}


def label(name: str, k: int) -> str:
    """Its name in files."""
    return f"{name}@{k}" if METRICS[name].is_at_k else name


def name_of(label: str) -> str:
    return label.partition("@")[0]


def title(label: str) -> str:
    name, at, k = label.partition("@")
    return METRICS[name].title + at + k


def known(name: str) -> str:
    if name not in METRICS:
        raise ValueError(f"there is no metric called {name!r}; {suggestion(name, METRICS)}")
    return name
