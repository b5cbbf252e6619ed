"""A study's observations as tidy rows. Exports and reports both read these, so they cannot disagree."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import Count, Q

from analysis.design import Design, level_column
from core import clock
from studies import versions, waves
from studies.models import (
    Event,
    Impression,
    Judgement,
    ProtocolVersion,
    Sitting,
    State,
    Study,
    Transition,
    Visit,
)
from studies.protocol.steps import StepSpec
from studies.quality import verdicts
from studies.rights import records
from surveys import scoring
from surveys.models import Answer

Row = dict[str, Any]


def _level_columns(levels: dict[str, str]) -> Row:
    return {level_column(factor): level for factor, level in levels.items()}


@dataclass(frozen=True)
class _Seen:
    """A visit, with the columns that every row about it starts with."""

    visit: Visit
    spec: StepSpec
    version: versions.Published
    columns: Row


class Dataset:
    """The participants and visits that exist when it is made. Later arrivals are left out of every table."""

    def __init__(self, study: Study, mode: str, only: Sequence[ProtocolVersion] = ()) -> None:
        self.study, self.mode, self.made_at = study, mode, clock.now()
        people = study.participants.filter(mode=mode)
        if only:
            people = people.filter(version__in=only)
        self._people = {p.pk: p for p in people.as_of(self.made_at).defer("plan", "traits").order_by("pk")}
        used = {person.version_id for person in self._people.values()} or {study.published().pk}
        self.versions = list(study.versions.filter(pk__in=used).select_related("catalogue"))
        self.design = Design([version.protocol for version in self.versions])
        self._ours = Q(visit__participant__in=people)
        self._impressions = Impression.objects.filter(slate__visit__participant__in=people)
        self._transitions = Transition.objects.filter(participant__in=people)
        self._sittings = Sitting.objects.filter(participant__in=people)
        self._consents = Visit.objects.filter(participant__in=people, details__has_key="consent")
        self.quality = study.published().protocol.quality
        self._verdicts = verdicts.assess(study, mode)
        visits = (
            Visit.objects.filter(participant__in=people)
            .defer("details", "signs")
            .order_by("participant", "position")
        )
        self._seen = {v.pk: self._see(v) for v in visits.iterator() if v.participant_id in self._people}

    def planted_effects(self) -> list[str]:
        return list(dict.fromkeys(effect for person in self._people.values() for effect in person.planted))

    def _identity(self, participant_id: int) -> Row:
        return {
            "study": self.study.slug,
            "mode": self.mode,
            "participant": self._people[participant_id].public_id,
        }

    def _see(self, visit: Visit) -> _Seen:
        person = self._people[visit.participant_id]
        version = versions.load(person.version_id)
        columns = {
            **self._identity(person.pk),
            "visit": f"{person.public_id}-{visit.position + 1}",
            "version": version.number,
            "wave": visit.wave,
            "period": visit.period,
            "step": visit.step,
            "condition": self.design.condition(visit.levels),
            **_level_columns(visit.levels),
        }
        return _Seen(visit, version.step(visit.step, visit.levels), version, columns)

    def participants(self) -> Iterator[Row]:
        quotas = dict(self.study.segments.values_list("pk", "quotas"))
        seconds = defaultdict[int, float](float)
        for seen in self._seen.values():
            seconds[seen.visit.participant_id] += seen.visit.seconds or 0
        reasons = dict(self._transitions.order_by("pk").values_list("participant", "reason"))
        last_steps = {seen.visit.participant_id: seen.visit.step for seen in self._seen.values()}
        for person in self._people.values():
            state = person.state_now  # type: ignore[attr-defined]
            verdict = self._verdicts[person.pk]
            reason = reasons.get(person.pk) if state in (State.SCREENED_OUT, State.OVER_QUOTA) else None
            if person.outcome(self.made_at) == "missed":
                reason = f"missed wave {waves.next_required(person)}"
            yield {
                **self._about(person.pk),
                "state": state,
                "analysed": state == State.COMPLETED and not verdict.excluded_by,
                "excluded": bool(verdict.excluded_by),
                "excluded_by": verdict.excluded_by,
                "exclusion_reason": verdict.reason,
                "place_released": person.is_released,
                "flags": " ".join(verdict.kinds),
                "erased": person.is_erased,
                "reason": reason,
                "condition": self.design.condition(person.levels),
                "order_of_levels": person.order_of_levels,
                "quotas": " ".join(quotas[person.segment_id] if person.segment_id else ()),
                "last_step": last_steps.get(person.pk),
                "started_at": person.started_at,
                "admitted_at": person.admitted_at,
                "finished_at": person.finished_at,
                "seconds_on_pages": None if person.is_erased else round(seconds[person.pk], 6),
            }

    def _about(self, participant_id: int) -> Row:
        person = self._people[participant_id]
        number = versions.load(person.version_id).number
        return {**self._identity(participant_id), "version": number, **_level_columns(person.levels)}

    def flags(self) -> Iterator[Row]:
        for person_id in self._people:
            for flag in self._verdicts[person_id].flags:
                yield {**self._about(person_id), "flag": flag.kind, "step": flag.step, "detail": flag.detail}

    def waves(self) -> Iterator[Row]:
        for sitting in self._sittings.order_by("participant", "wave").iterator():
            if person := self._people.get(sitting.participant_id):
                status = waves.status_of(sitting, person, self.made_at)
                yield {**vars(sitting), **self._about(person.pk), "status": status}

    def consents(self) -> Iterator[Row]:
        for visit in self._consents.order_by("participant", "position").iterator():
            seen = self._seen.get(visit.pk)
            if seen and (consent := records.consent_in(visit, seen.version)):
                row = {**vars(consent), "answered_at": consent.at, "step": visit.step}
                yield {**self._about(visit.participant_id), **row}

    def tasks(self) -> Iterator[Row]:
        steps = {measure.step for measure in self.design.measures.values() if measure.table == "tasks"}
        per_visit = self._impressions.values_list("slate__visit")
        sizes = per_visit.annotate(shown=Count("*"), spare=Count("pk", Q(is_fallback=True)))
        lists = {visit_id: (shown, spare) for visit_id, shown, spare in sizes}
        chosen = self._impressions.filter(judgements__kind=Judgement.Kind.CHOICE)
        choices = {row[0]: row[1:] for row in chosen.values_list("slate__visit", "item__key", "rank")}
        for visit_id, seen in self._seen.items():
            visit = seen.visit
            if visit.step not in steps:
                continue
            attempted = visit.outcome not in (Visit.Outcome.UNFINISHED, Visit.Outcome.NO_ITEMS)
            item, rank = choices.get(visit_id, (None, None)) if attempted else (None, None)
            shown, spare = lists.get(visit_id, (0, 0))
            yield {
                **seen.columns,
                "outcome": visit.outcome,
                "completed": visit.outcome == Visit.Outcome.COMPLETED if attempted else None,
                "correct": visit.correct,
                "solvable": visit.solvable,
                "seconds": visit.seconds,
                "active_seconds": None if visit.active_ms is None else visit.active_ms / 1000,
                "hidden_seconds": None if visit.hidden_ms is None else visit.hidden_ms / 1000,
                "time_limit_seconds": seen.spec.time_limit(),
                "chosen_item": item,
                "chosen_rank": rank,
                "list_length": shown,
                "fallback_items": spare,
                "shown_at": visit.shown_at,
                "submitted_at": visit.submitted_at,
            }

    def impressions(self) -> Iterator[Row]:
        fields = {
            "list": "slate__number",
            "recommender": "slate__recommender",
            "rank": "rank",
            "item": "item__key",
            "title": "item__title",
            "score": "score",
            "explanation_text": "explanation",
            "fallback": "is_fallback",
            "latency_ms": "slate__latency_ms",
        }
        ordered = self._impressions.order_by(
            "slate__visit__participant", "slate__visit", "slate__number", "rank"
        )
        rows = ordered.values_list("slate__visit", "judgements__kind", "judgements__value", *fields.values())
        for visit_id, kind, value, *values in rows.iterator():
            if visit_id in self._seen:
                yield {
                    **self._seen[visit_id].columns,
                    **dict(zip(fields, values, strict=True)),
                    "chosen": kind == Judgement.Kind.CHOICE,
                    "rating": value if kind == Judgement.Kind.RATING else None,
                }

    def _answers(self) -> Iterator[tuple[Any, ...]]:
        ordered = Answer.objects.filter(self._ours).order_by("visit__participant", "visit", "pk")
        rows = ordered.values_list("visit", "question", "value", "missing_reason", "item__key").iterator()
        return (row for row in rows if row[0] in self._seen and self._seen[row[0]].visit.submitted_at)

    def answers(self) -> Iterator[Row]:
        for visit_id, question, value, reason, item in self._answers():
            row = {"question": question, "item": item, "value": value, "missing_reason": reason}
            yield {**self._seen[visit_id].columns, **row}

    def scores(self) -> Iterator[Row]:
        """Rows also hold `points`, the scored answer to each question, which files leave out."""
        for visit_id, rows in groupby(self._answers(), itemgetter(0)):
            seen = self._seen[visit_id]
            if questionnaire := seen.spec.asks(seen.version.questionnaires):
                for score in scoring.scores(questionnaire, {row[1]: row[2] for row in rows}):
                    yield {
                        **seen.columns,
                        "construct": score.construct,
                        "value": score.value,
                        "answered": len(score.points),
                        "points": {
                            q.key: score.points.get(q.key) for q in questionnaire.scale(score.construct)
                        },
                    }

    def events(self) -> Iterator[Row]:
        fields = ("page_load", "sequence", "kind", "item", "milliseconds")
        ordered = Event.objects.filter(self._ours).order_by("visit", "page_load", "sequence")
        for event in ordered.values("visit", *fields).iterator():
            if seen := self._seen.get(event["visit"]):
                yield {**event, **seen.columns, "event": event["kind"]}
