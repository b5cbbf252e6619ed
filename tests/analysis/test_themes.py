"""Masking, and suggested themes."""

import pandas as pd
import pytest

from analysis.qualitative import topics, words
from analysis.qualitative.masking import Masker
from core.errors import InputError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mail a.b+c@mail.example.org.", "Mail [e-mail]."),
        ("me (at) example (dot) org", "[e-mail]"),
        ("Ring +44 (0)20 7946 0958 or 555-010-9999!", "Ring [phone] or [phone]!"),
        ("ID:5f3c9a1b2d4e6f708192a3b4, A2XYZ9KLM4PQRS, s1234.", "ID:[id], [id], [id]."),
        ("私の番号は090-1234-5678です", "私の番号は[phone]です"),
        ("(415) 555\u20110199 or ０９０－１２３４－５６７８", "[phone] or [phone]"),  # noqa: RUF001
        ("tel5551234567x12 ?user=jo%40example.org", "tel[phone]x12 ?user=[e-mail]"),
        ("SONA-48213, ID48213.Thanks, pid_5f3c9a1b2d4e6f708192a3b4", "SONA-[id], ID[id].Thanks, pid_[id]"),
        ("rated 1 2 3 4 5 4 3, then 148213", None),
        ("Films of 1990-2005, seen 12.03.2024, 4/5 @ home, ABSOLUTELYWONDERFUL", None),
    ],
)
def test_masking(text, expected):
    assert Masker(["S1234", "home", "48213"])(text) == (expected or text)


def test_a_passage_that_cuts_an_address_shows_none_of_it():
    assert Masker()("write to someone@example.org soon", 6, 13) == "to [e-mail]"


def test_throw_away_answers():
    aside = [
        "",
        ".",
        "N/A",
        "none",
        "No further comments, thanks",
        "aaaa",
        "Não sei dizer",
        "特になし",
        "[id]",
        "42",
    ]
    kept = ["Slow", "No variety", "Nothing was new", "遅い", "Justas"]
    assert [text for text in aside + kept if words.is_throwaway(text)] == aside


def suggest(texts, *more):
    return topics.suggest({str(at): text for at, text in enumerate(texts)}, Masker(), *more)


def groups(result):
    return {frozenset(int(each.comment) for each in theme.passages) for theme in result.themes}


def test_distances_of_two_themes_without_a_shared_word():
    result = suggest(["画面が遅い"] * 5 + ["同じ作品"] * 5, "words", 2)
    assert groups(result) == {frozenset(range(5)), frozenset(range(5, 10))}
    assert (
        result.separation.silhouette,
        result.separation.within,
        result.separation.between,
    ) == pytest.approx((1, 0, 1))


@pytest.mark.parametrize(
    "texts", [["Slow pages."] * 9, [f"word{n}x" for n in range(12)], ["Slow pages."] * 12]
)
def test_comments_without_structure_get_no_separation(texts):
    result = suggest(texts)
    assert (result.separation, bool(result.reason) != bool(result.themes)) == (None, True)


@pytest.mark.parametrize(
    ("files", "column", "expected", "is_weak"),
    [
        ("crsarena/*.csv", "feedback", ["slow", "repeat", "understand", "relevant"], False),
        ("fairness-study/survey.csv", "Q15", ["conhecidos", "franquia", "gênero"], True),
    ],
)
def test_real_comments_give_the_themes_that_their_readers_found(reference, files, column, expected, is_weak):
    result = suggest(pd.concat(map(pd.read_csv, (reference / "data").glob(files)))[column].dropna())
    assert [word for word in expected if not any(word in theme.name for theme in result.themes)] == []
    assert result.separation.is_weak == is_weak


@pytest.mark.slow
def test_embeddings_group_sentences_that_share_no_word(monkeypatch, tmp_path):
    food = [
        "The soup was delicious.",
        "We ate pasta for dinner.",
        "Fresh bread tastes lovely.",
        "A tasty fruit salad.",
        "The soup needs salt.",
    ]
    rain = [
        "It rained all day.",
        "A storm is coming.",
        "Cold, windy weather.",
        "Snow and fog tomorrow.",
        "The storm brought thunder.",
    ]
    try:
        result = suggest(food + rain, "embeddings", 2)
    except InputError as error:
        pytest.skip(str(error))
    assert groups(result) == {frozenset(range(5)), frozenset(range(5, 10))}
    monkeypatch.setenv("STUDYPLATFORM_EMBEDDING_MODEL", str(tmp_path))
    with pytest.raises(InputError, match=r"needs tokenizer\.json"):
        suggest(food + rain, "embeddings")
