"""A recommender plug-in whose fitting lasts until the file `release` appears in the working directory."""

import time
from pathlib import Path

from catalogues.plugins import Recommender, RecommenderSpec


class HeldSpec(RecommenderSpec, name="held"):
    """Takes as long as a test likes."""

    label = "Held"


class Held(Recommender[HeldSpec]):
    spec_class = HeldSpec

    @classmethod
    def fit(cls, spec, data):
        while not Path("release").exists():
            time.sleep(0.1)
        return {}

    def rank(self, query):
        return []
