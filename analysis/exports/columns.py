"""The columns of each tidy table, with what the codebook says of them."""

from collections.abc import Collection

from analysis.design import Design, level_column
from studies.models import State
from studies.protocol.document import Factor
from studies.protocol.safeguards import FLAG_TITLES

_WHO = {
    "study": "The study's slug",
    "mode": "live, pilot or simulated",
    "participant": "A random public id",
    "version": "The version of the study that the participant took",
}
_VISIT = {
    "visit": "One page seen by one participant; it joins the tables",
    "wave": "The sitting",
    "period": "Which repeat of its block, from 1; blank outside blocks",
    "step": "The step's key",
    "condition": "The keys of the levels that apply, joined with / in factor order",
}
_PARTICIPANTS = {
    "state": ", ".join(State.values),
    "reason": "Why they were screened out or had no place, or which wave they missed",
    "analysed": "1 if they completed and are not excluded, so that a report uses them",
    "excluded": "1 if a rule or a researcher leaves them out of the results",
    "excluded_by": "rule or researcher",
    "exclusion_reason": "The rules that they met, or the researcher's reason",
    "place_released": "1 if they were excluded and their place was given back",
    "flags": "The kinds of data quality flag that they have",
    "erased": "1 if their data was erased; the row is only a count, and its times are dates",
    "condition": "The keys of their between levels, joined with /",
    "order_of_levels": "The order of their within levels",
    "quotas": "The quotas that they count towards while they have a place",
    "last_step": "The last step that they were shown",
    "started_at": "When their first page was shown (UTC)",
    "admitted_at": "When they got a place (UTC)",
    "finished_at": "When they reached a final page (UTC)",
    "seconds_on_pages": "Server time on the pages that they sent, which leaves out the waits between waves",
}
_BY_PARTICIPANT = {
    "flags": {
        "flag": ", ".join(FLAG_TITLES),
        "step": "Where it was raised, if on one page",
        "detail": "What was noticed",
    },
    "waves": {
        "wave": "The sitting. Those who finished the first have a row for each",
        "status": "finished, missed, open, waiting, or left (they had withdrawn or dropped out)",
        "opens_at": "When it opened for them (UTC)",
        "closes_at": "When it closed for them (UTC)",
        "finished_at": "When they sent its last page (UTC)",
    },
    "consents": {
        "step": "The step's key",
        "agreed": "1 or 0",
        "answered_at": "When they answered (UTC)",
        "title": "The heading that they saw",
        "text": "The text that they saw, as Markdown",
        "question": "What they were asked",
        "answer": "The answer that they chose",
    },
}
_BY_VISIT = {
    "tasks": {
        "outcome": "completed, gave_up, timed_out, unfinished (never submitted) or no_items (an empty list)",
        "completed": "1 chose an item, 0 gave up or timed out",
        "correct": "1 or 0 by the answer key, 0 after giving up or timing out; blank without a key",
        "solvable": "1 if a correct item was on offer; blank without a key",
        "seconds": "Server time from first display to submit, not capped",
        "active_seconds": "Time with the page visible, by the browser; blank without JavaScript",
        "hidden_seconds": "Time with the page hidden, by the browser; blank without JavaScript",
        "time_limit_seconds": "The time limit, if there was one",
        "chosen_item": "The chosen item's id",
        "chosen_rank": "Its place in the list, from 1",
        "list_length": "The number of items shown",
        "fallback_items": "How many of them were much-rated items that filled a short list",
        "shown_at": "First display (UTC)",
        "submitted_at": "Submit (UTC)",
    },
    "impressions": {
        "list": "Which list of the page, from 1",
        "recommender": "The recommender's key; blank for items offered for rating",
        "rank": "The place in the list, from 1",
        "item": "The item's id in the catalogue",
        "title": "The item's title",
        "chosen": "1 if the participant chose it",
        "rating": "The stars that they gave it, from 1 to 5",
        "score": "The recommender's own score; not comparable between recommenders",
        "explanation_text": "The explanation as shown; blank if none was",
        "fallback": "1 if the recommender ran out and this much-rated item filled the place",
        "latency_ms": "How long the list took to make",
    },
    "answers": {
        "question": "The question's key",
        "item": "The item that the question was about, if any",
        "value": "The raw answer, never reversed",
        "missing_reason": "Why there is no value: skipped",
    },
    "events": {
        "page_load": "Which load of the page, from 1",
        "sequence": "The order within that load",
        "event": "load, hide, show or select",
        "item": "The item that was selected",
        "milliseconds": "Since that load, by the browser's clock",
    },
    "scores": {
        "construct": "The construct's key",
        "value": "The mean of its answered questions, after reversing",
        "answered": "How many of its questions were answered",
    },
}


def headings(names: Collection[str]) -> dict[str, str]:
    """Each column's name in a file. A factor goes by its key, unless the table already has that column."""
    return {name: name if (key := name.removeprefix(level_column(""))) in names else key for name in names}


def _levels(factors: list[Factor]) -> dict[str, str]:
    return {
        level_column(f.key): f"The level of this {f.design} factor: {', '.join(x.key for x in f.levels)}"
        for f in factors
    }


def of_tables(design: Design) -> dict[str, dict[str, str]]:
    """For each table, its columns in order with their descriptions."""
    return {
        "participants": {**_WHO, **_PARTICIPANTS, **_levels(design.between)},
        **{name: {**_WHO, **_VISIT, **_levels(design.factors), **own} for name, own in _BY_VISIT.items()},
        **{name: {**_WHO, **_levels(design.between), **own} for name, own in _BY_PARTICIPANT.items()},
    }
