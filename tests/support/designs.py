"""Small study documents, and publishing them."""

from copy import deepcopy
from pathlib import Path

from studies.models import Study
from studies.protocol import parsing, yaml_format
from studies.versioning import drafts, publishing

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
CONSENT = {"key": "consent", "type": "consent", "text": "May we?"}
SCREENER = {"key": "screener", "type": "survey", "questionnaire": "about", "screener": True}
TASTES = {"key": "tastes", "type": "elicit", "min_items": 3, "length": 6}
PICK = {"key": "pick", "type": "choose", "recommender": "zz_crowd", "length": 5}
OPINION = {"key": "opinion", "type": "survey", "questionnaire": "opinion"}
SHORT = [CONSENT, SCREENER, OPINION]
PROLIFIC = {"type": "prolific", "completion_code": "DONE"}

_BASE = {
    "schema": 1,
    "slug": "trial",
    "title": "A trial",
    "catalogue": "films",
    "recommenders": [{"key": "zz_crowd", "type": "popular"}, {"key": "zz_near", "type": "item_knn"}],
    "recruitment": {"target": 100},
    "questionnaires": [
        {
            "key": "about",
            "questions": [
                {"key": "age", "type": "number", "text": "Age", "min": 0, "max": 120},
                {
                    "key": "gender",
                    "type": "choice",
                    "text": "Gender",
                    "options": [{"key": key, "text": key.title()} for key in ("woman", "man", "unsaid")],
                },
            ],
        },
        {
            "key": "opinion",
            "constructs": [{"key": "ease", "title": "Ease"}],
            "questions": [
                {"key": "easy", "type": "likert", "points": 5, "construct": "ease", "text": "Easy."},
                {
                    "key": "hard",
                    "type": "likert",
                    "points": 5,
                    "construct": "ease",
                    "text": "Hard.",
                    "reversed": True,
                },
                {"key": "comment", "type": "text", "text": "Anything else?", "required": False},
            ],
        },
    ],
    "steps": [CONSENT, SCREENER, PICK, OPINION],
}


def design(**sections):
    return deepcopy({**_BASE, **sections})


def factor(key, kind, *levels, **variables):
    """`variables` gives each variable's values, one per level."""
    sets = [{name: values[place] for name, values in variables.items()} for place in range(len(levels))]
    return {
        "key": key,
        "design": kind,
        "levels": [{"key": k, "set": s} for k, s in zip(levels, sets, strict=True)],
    }


def block(repeat_for, *steps):
    return {"key": "rounds", "type": "block", "repeat_for": repeat_for, "steps": list(steps)}


def quota(key, target, **answers):
    """An answer is an option's key, or a (min, max) pair."""
    rules = [
        {
            "question": question,
            **({"one_of": [test]} if isinstance(test, str) else {"min": test[0], "max": test[1]}),
        }
        for question, test in answers.items()
    ]
    return {"key": key, "target": target, "when": rules}


def wave(number, **settings):
    """The break before a wave, and that wave's two pages."""
    start = {"key": f"wave{number}", "type": "wave", "after_days": 7 * (number - 1), **settings}
    return [start, {**OPINION, "key": f"first{number}"}, {**OPINION, "key": f"second{number}"}]


def recruiting(steps=SHORT, factors=(), **recruitment):
    used = [
        each for each in _BASE["recommenders"] if each["key"] in str([steps, factors])
    ]  # fitting takes time
    return publish(design(factors=list(factors), steps=steps, recruitment=recruitment, recommenders=used))


def mixed_design(**sections):
    """Two recommenders between testers, and explanations within them."""
    pick = {**PICK, "recommender": "$source", "explain": "$reasons"}
    factors = [
        factor("algorithm", "between", "zz_a", "zz_b", source=["zz_crowd", "zz_near"]),
        factor("explanation", "within", "zz_off", "zz_on", reasons=[False, True]),
    ]
    steps = [CONSENT, SCREENER, TASTES, block("explanation", pick, OPINION)]
    return design(**{"factors": factors, "steps": steps, **sections})


def example(name):
    return yaml_format.load((EXAMPLES / f"{name}.yaml").read_bytes(), name).protocol.model_dump()


def publish(document, owner=None):
    """Create the study, or give it a new version."""
    if study := Study.objects.filter(slug=document["slug"]).first():
        drafts.save_draft(study, document, study.revision)
    else:
        study = drafts.create_study(parsing.parse(document), owner)
    publishing.publish(study)
    return study
