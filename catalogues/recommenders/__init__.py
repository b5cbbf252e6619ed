"""The recommenders, by the type name that study documents use."""

import logging
from importlib.metadata import entry_points
from typing import Any

from catalogues.recommenders.base import Recommender
from catalogues.recommenders.baselines import Popular, Random
from catalogues.recommenders.content import Content
from catalogues.recommenders.ease import Ease
from catalogues.recommenders.factorisation import ExplicitMf, ImplicitMf
from catalogues.recommenders.fixed import Fixed
from catalogues.recommenders.item_knn import ItemKnn
from catalogues.recommenders.rerank import Rerank
from catalogues.recommenders.service import Service
from catalogues.recommenders.user_knn import UserKnn
from catalogues.specs import RecommenderSpec
from core.registry import Registry

logger = logging.getLogger(__name__)

RECOMMENDERS: Registry[type[Recommender[Any]]] = Registry("recommender")
_BUILT_IN = Random, Popular, ItemKnn, UserKnn, Content, Ease, ExplicitMf, ImplicitMf, Fixed, Service, Rerank
for _kind in _BUILT_IN:
    RECOMMENDERS.add(_kind.spec_class.type_name, _kind)


def load_plugins() -> None:
    """Register the installed plug-ins. A broken one is logged, so that studies without it keep running."""
    for point in entry_points(group="studyplatform.recommenders"):
        try:
            kind = point.load()
            if not issubclass(kind, Recommender) or not kind.spec_class.label:
                raise TypeError("it is not a Recommender whose spec has a label")
            RECOMMENDERS.add(kind.spec_class.type_name, kind)
        except Exception as error:
            logger.error("The recommender plug-in %s could not be loaded: %r", point.value, error)
    for name in RecommenderSpec.registry.keys() - RECOMMENDERS.keys():
        RecommenderSpec.registry.remove(name)
