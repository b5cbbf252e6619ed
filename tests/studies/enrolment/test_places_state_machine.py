"""Random histories through the real pages, beside a model that knows only the rules in the manual."""

import random
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime, timedelta

import pytest

from core.errors import InputError
from studies.enrolment import headcount
from studies.enrolment.places import places_taken
from studies.models import Participant, Place
from studies.quality import exclusions
from studies.recruitment import targets
from tests.support.designs import OPINION, SHORT, factor, quota, recruiting
from tests.support.visitor import Visitor

HOLD = timedelta(minutes=30)
RULES = {
    "women": lambda person: person.gender == "woman",
    "men": lambda person: person.gender == "man",
    "young": lambda person: person.age <= 29,
    "young_men": lambda person: person.gender == "man" and person.age <= 29,
    "all": lambda person: True,
}


@dataclass
class Person:
    visitor: Visitor
    gender: str
    age: int
    pages_left: int = 3
    until: datetime | None = None
    arm: str = ""
    end: str = ""
    pk: int = 0


class Field:
    def __init__(self, chance, time):
        self.chance, self.time, self.people, self.seen = chance, time, [], set()
        self.caps = {"women": 3, "men": 3, "young": 3, "young_men": 1, "all": 6}
        quotas = [
            quota("women", 3, gender="woman"),
            quota("men", 3, gender="man"),
            quota("young", 3, age=(0, 29)),
            quota("young_men", 1, gender="man", age=(0, 29)),
        ]
        arms = [factor("f", "between", "a", "b")]
        self.study = recruiting([*SHORT, {**OPINION, "key": "again"}], arms, target=6, quotas=quotas)

    def holders(self):
        return [
            p
            for p in self.people
            if p.end == "completed" or (not p.end and p.until and p.until > self.time.now)
        ]

    def taken(self, key):
        return sum(map(RULES[key], self.holders()))

    def has_room(self, person):
        in_arm = sum(other.arm == person.arm for other in self.holders())
        fits = all(self.taken(key) < cap for key, cap in self.caps.items() if RULES[key](person))
        return fits and (not person.arm or 2 * in_arm < self.caps["all"])

    def arrive(self):
        gender, age = self.chance.choice(["woman", "man", "unsaid"]), self.chance.choice([20, 29, 30, 50])
        self.people.append(Person(Visitor().submit(), gender, age, pk=Participant.objects.latest("pk").pk))
        self.answer(self.people[-1])

    def answer(self, person):
        is_lapsed = person.until and person not in self.holders()
        is_admitted = person in self.holders() or self.has_room(person)
        person.visitor.submit(gender=person.gender, age=person.age)
        person.pages_left -= 1
        person.until = self.time.now + HOLD
        person.end = "over_quota" if not is_admitted else "" if person.pages_left else "completed"
        assert (person.visitor.outcome or "") == person.end
        if is_admitted and not person.arm:
            person.arm = Participant.objects.latest("pk").levels["f"]
        self.seen.add(("returned" if is_lapsed else "answered", is_admitted))

    def go_on(self):
        # Whoever is never picked has left.
        if open_ended := [person for person in self.people if not person.end]:
            self.answer(self.chance.choice(open_ended[-6:]))

    def lapse(self):
        self.time.advance(minutes=self.chance.choice([10, 20, 30]))

    def withdraw(self):
        if placed := [person for person in self.people if person.end in ("", "completed")]:
            person, link = self.chance.choice(placed), self.chance.choice(["Withdraw from", "Erase your"])
            person.visitor.follow("Withdraw, or").follow(link).confirm()
            assert person.visitor.reload().outcome == "withdrawn"
            person.end = "withdrawn"

    def release(self):
        if finished := [person for person in self.people if person.end == "completed"]:
            person = self.chance.choice(finished)
            exclusions.decide(Participant.objects.get(pk=person.pk), "exclude", "Test", None, release=True)
            person.end = "released"

    def reinstate(self):
        for person in [person for person in self.people if person.end == "released"][:1]:
            with nullcontext() if self.has_room(person) else pytest.raises(InputError):
                exclusions.decide(Participant.objects.get(pk=person.pk), "include", "Test", None)
                person.end = "completed"

    def change_a_target(self):
        key = self.chance.choice(list(self.caps))
        cap = max(1, self.taken(key) + self.chance.choice([-1, 0, 1, 3]))
        try:
            targets.change(self.study, *((cap, {}) if key == "all" else (None, {key: cap})))
        except InputError:
            assert cap < self.taken(key)
        else:
            self.caps[key] = cap

    def check(self):
        counts = headcount.count(self.study, "live")
        stored = {q.key: q.completed + q.held for q in counts.quotas} | {
            "all": counts.completed + counts.held
        }
        assert stored == {key: self.taken(key) for key in RULES}
        assert all(stored[key] <= cap for key, cap in self.caps.items())
        # A lapsed hold keeps its row until somebody wants a place, and no other row may be left over.
        unended = Participant.objects.filter(state__in=["active", "completed"], is_released=False)
        assert set(Place.objects.values_list("pk", "segment")) == set(unended.values_list("pk", "segment"))
        assert places_taken(self.study.pk, "live").total == unended.count()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_no_quota_is_exceeded_and_no_place_leaks(films, time, seeded_testers, seed):
    field = Field(random.Random(seed), time)
    moves = {field.arrive: 6, field.go_on: 6, field.lapse: 3, field.withdraw: 2, field.change_a_target: 2}
    moves |= {field.release: 1, field.reinstate: 1}
    for move in field.chance.choices(list(moves), list(moves.values()), k=200):
        move()
        field.check()
    reached = {(what, admitted) for what in ("returned", "answered") for admitted in (True, False)}
    assert field.seen == reached
