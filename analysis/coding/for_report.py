"""A study's comments, codings and suggestions, as a report needs them."""

from collections import defaultdict
from collections.abc import Mapping

from analysis.coding import comments, searches
from analysis.coding.consensus import Consensus
from analysis.data import known_ids
from analysis.models import Code
from analysis.qualitative import agreement
from analysis.qualitative.remarks import CodingEffort, CommentSet, Remark, Theme
from analysis.qualitative.suggestions import Passage
from studies.models import Study


def said(study: Study, mode: str, analysed: Mapping[str, str]) -> CommentSet:
    """`analysed` has the id that the report's tables give each tester in the results, by their reference."""
    every = comments.of_mode(study, mode)
    fields = (
        "key",
        "participant__public_id",
        "participant__levels",
        "visit__levels",
        "text",
        "question",
        "is_starred",
    )
    remarks = {
        pk: Remark(
            key, analysed[person], between | (levels or {}), text, not question, is_starred, question, person
        )
        for pk, key, person, between, levels, text, question, is_starred in every.order_by("key").values_list(
            "pk", *fields
        )
        if person in analysed
    }
    consensus, codes = Consensus(every), list(study.codes.all())
    passages = defaultdict[int, list[Passage]](list)
    for (comment, code), vote in consensus.votes.items():
        if vote.applies and comment in remarks:
            passages[code].append(Passage(remarks[comment].key, *min(vote.spans, key=lambda s: s[1] - s[0])))
    effort = CodingEffort(
        len(consensus.coders(remarks)),
        len(remarks),
        len(remarks.keys() & consensus.readers.keys()),
        len(remarks.keys() & consensus.accepted),
        sum(vote.is_open for (comment, _), vote in consensus.votes.items() if comment in remarks),
        # Reports are shared, so coders have numbers in place of their accounts' names.
        agreement.of_codes(
            {code.name: consensus.decisions(code.pk) for code in codes},
            {coder: f"coder {number}" for number, coder in enumerate(sorted(consensus.coders()), start=1)},
        ),
    )
    texts = {each.key: each.text for each in remarks.values() if not each.is_note}
    is_coded = effort.read == len(remarks) and passages
    return CommentSet(
        {each.key: each for each in remarks.values()},
        known_ids.masker_of(study),
        searches.for_report(study, mode, texts) if texts and not is_coded else None,
        _themes(codes, passages),
        effort,
    )


def _themes(codes: list[Code], passages: dict[int, list[Passage]]) -> list[Theme]:
    """A code without a theme is its own."""
    grouped, found = defaultdict[str, list[Theme]](list), []
    for code in (each for each in codes if each.pk in passages):
        own = Theme(code.name, sorted(passages[code.pk]), about=code.definition, tone=code.tone)
        grouped[code.theme or code.name].append(own)
    for name, parts in grouped.items():
        tone = parts[0].tone * (len({each.tone for each in parts}) == 1)
        whole = Theme(name, [p for each in parts for p in each.passages], tone=tone, codes=parts)
        found.append(parts[0] if [each.name for each in parts] == [name] else whole)
    return found
