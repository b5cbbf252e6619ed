"""The recommenders, by the type name that study documents use. No Django."""

from typing import Any

from catalogues.recommenders.base import Recommender
from catalogues.recommenders.baselines import Popular, Random
from catalogues.recommenders.item_knn import ItemKnn
from catalogues.recommenders.rerank import Rerank
from core.registry import Registry

RECOMMENDERS: Registry[type[Recommender[Any]]] = Registry("recommender")
for _kind in (Random, Popular, ItemKnn, Rerank):
    RECOMMENDERS.add(_kind.spec_class.type_name, _kind)
