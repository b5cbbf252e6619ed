"""Grouping the sentences of comments into themes."""

import math
import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize

from analysis.qualitative import embeddings
from analysis.qualitative.masking import Masker
from analysis.qualitative.suggestions import Passage, Separation, SuggestedTheme, Suggestions
from analysis.qualitative.words import Vocabulary, is_throwaway, sentences

FEWEST_COMMENTS = 10

_USUAL_MOST_THEMES, _FEWEST_IN_THEME = 12, 3
_SUBJECT_SHARE, _MATTER_WEIGHT = 0.25, 1.6
_LEAST_LIKENESS, _LEAST_IN_NAME = 0.25, 0.2
_MOST_COMPARED, _SIMILAR = 2_000, 8


def suggest(
    texts: Mapping[str, str], mask: Masker, method: str = "words", count: int | None = None, seed: int = 0
) -> Suggestions:
    """`texts` are by key. Their order does not matter."""
    masked = {key: mask(text) for key, text in sorted(texts.items(), key=lambda pair: pair[::-1])}
    kept = {key: text for key, text in masked.items() if not is_throwaway(text)}
    vocabulary = Vocabulary(list(kept.values()))
    found = Suggestions(method, vocabulary.language, list(masked), [key for key in masked if key not in kept])
    if len(kept) < FEWEST_COMMENTS:
        return replace(found, reason=f"that needs {FEWEST_COMMENTS} comments with something in them")
    passages = [Passage(key, *span) for key in kept for span in sentences(texts[key])]
    said = [mask(texts[key], start, end) for key, start, end in passages]
    stems = [vocabulary.stems(text) for text in said]
    usable = _usable_stems(passages, stems, len(kept), vocabulary.matters)
    if len(usable) < 2:
        return replace(found, reason="the comments share too few words")
    weigher = TfidfVectorizer(analyzer=list, vocabulary=usable, sublinear_tf=True)
    boosts = sparse.diags([_MATTER_WEIGHT if stem in vocabulary.matters else 1.0 for stem in usable])
    weights = normalize(weigher.fit_transform(stems) @ boosts)
    wanted = count or min(max(round(math.sqrt(len(passages))), 2), _USUAL_MOST_THEMES)
    wanted = min(wanted, len(usable), len(set(said)))
    vectors = embeddings.embed(said) if method == "embeddings" else weights
    with warnings.catch_warnings(), np.errstate(invalid="ignore"):  # a perfect fit's error rounds below 0
        warnings.simplefilter("ignore", ConvergenceWarning)
        likeness = _likeness(vectors, method, wanted, seed)
    labels = np.where(likeness.max(axis=1) >= _LEAST_LIKENESS, likeness.argmax(axis=1), -1)
    themes = []
    for label in range(wanted):
        own = np.flatnonzero(labels == label)
        if len({passages[at].comment for at in own}) < _FEWEST_IN_THEME:
            labels[own] = -1
            continue
        # A sentence of one word matches its theme perfectly, and shows the reader nothing.
        typical = likeness[own, label] * [min(len(stems[at]), 4) for at in own]
        leads = {vocabulary.spelling(usable[at]): share for at, share in _telling(weights, own).items()}
        name = ", ".join([word for word, share in leads.items() if share >= _LEAST_IN_NAME][:3])
        themes.append(
            SuggestedTheme(
                name, list(leads), [passages[at] for at in own[np.argsort(-typical, kind="stable")]]
            )
        )
    return replace(
        found,
        themes=sorted(themes, key=lambda theme: -len(theme.passages)),
        separation=_separation(vectors, labels, seed) if len(themes) > 1 else None,
        similar=_similar(vectors, passages),
        reason="" if themes else f"no {_FEWEST_IN_THEME} comments are alike",
    )


def _usable_stems(
    passages: list[Passage], stems: list[list[str]], comments: int, matters: set[str]
) -> list[str]:
    """A word of one comment joins nothing, and one that is everywhere is the study's subject, not a theme."""
    pairs = {(each.comment, stem) for each, own in zip(passages, stems, strict=True) for stem in own}
    uses = Counter(stem for _, stem in pairs)
    shared = sorted(stem for stem, count in uses.items() if count > 1)
    # Where few words are used at all, the common ones are all that there is to go by.
    most = max(_SUBJECT_SHARE * comments, 5) if len(shared) > 50 else comments
    return [stem for stem in shared if uses[stem] <= most or stem in matters]


def _likeness(vectors: Any, method: str, count: int, seed: int) -> Any:
    """The cosine of each sentence with each theme."""
    if method == "embeddings":
        centres = KMeans(count, n_init=10, random_state=seed).fit(vectors).cluster_centers_
    else:
        centres = NMF(count, init="nndsvd", max_iter=400, random_state=seed).fit(vectors).components_
    return vectors @ normalize(centres).T


def _telling(weights: Any, rows: Any) -> dict[int, float]:
    """The stems that weigh more in these rows than in all, and by how much beside the first."""
    lead = np.asarray(weights[rows].mean(axis=0) - 0.9 * weights.mean(axis=0)).ravel()
    first, *rest = np.argsort(-lead, kind="stable")[:6]
    return {first: 1.0} | {at: lead[at] / lead[first] for at in rest if lead[at] > abs(lead[first]) / 12}


def _separation(vectors: Any, labels: Any, seed: int) -> Separation | None:
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(labels >= 0))[:_MOST_COMPARED]
    own, alike = labels[rows], vectors[rows] @ vectors[rows].T
    if len(set(own)) < 2:
        return None
    distances = np.clip(1 - (alike.toarray() if sparse.issparse(alike) else alike), 0, None)
    np.fill_diagonal(distances, 0)
    same = own[:, None] == own
    return Separation(
        float(silhouette_score(distances, own, metric="precomputed")),
        float(distances[same].sum() / (same.sum() - len(own))),
        float(distances[~same].mean()),
    )


def _similar(vectors: Any, passages: list[Passage]) -> dict[str, list[str]]:
    keys, owners = np.unique([each.comment for each in passages], return_inverse=True)
    whole = normalize(sparse.csr_matrix((np.ones(len(owners)), (owners, range(len(owners))))) @ vectors)
    found = {}
    for start in range(0, len(keys), 200):
        alike = whole[start : start + 200] @ whole.T
        for at, row in enumerate(alike.toarray() if sparse.issparse(alike) else alike, start):
            row[at] = 0
            near = np.argpartition(-row, _SIMILAR)[:_SIMILAR]
            found[str(keys[at])] = [
                str(keys[other]) for other in near[np.argsort(-row[near])] if row[other] > 0.1
            ]
    return found
