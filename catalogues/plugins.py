"""The public names for writing a recommender of your own (docs/reference/recommender-interfaces.md)."""

from catalogues.data import CatalogueData
from catalogues.recommenders.base import Query, Recommendation, Recommender, RecommenderError
from catalogues.specs import RecommenderSpec

__all__ = ["CatalogueData", "Query", "Recommendation", "Recommender", "RecommenderError", "RecommenderSpec"]
