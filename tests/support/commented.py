"""A small study whose testers wrote given comments, and coders for it."""

from django.test import Client

from analysis.coding import comments
from core.models import User
from studies.models import Participant
from tests.support.designs import CONSENT, OPINION, design, factor, publish
from tests.support.visitor import Visitor

CODE = "/admin/studies/trial/code/"
GROUPS = [factor("group", "between", "zz_left", "zz_right")]


def commented(*texts, **sections):
    study = publish(
        design(**{"factors": GROUPS, "steps": [CONSENT, OPINION], "recommenders": [], **sections})
    )
    for number, text in enumerate(texts):
        Visitor().submit().submit(easy=1 + number % 5, comment=text)
    return study


def scored_and_commented(**groups):
    """Each group's testers, as their ease and their comment."""
    study = commented(analysis={"primary": ["ease"]})
    for _ in range(sum(map(len, groups.values()))):
        visitor = Visitor().submit()
        ease, text = groups[Participant.objects.latest("pk").levels["group"]].pop()
        visitor.submit(easy=ease, hard=6 - ease, comment=text)
    return study


class Member:
    def __init__(self, study, name, role="analyst"):
        self.study, self.user, self.client = (
            study,
            User.objects.create(username=name, is_staff=True),
            Client(),
        )
        study.memberships.create(user=self.user, role=role)
        self.client.force_login(self.user)

    def comment(self, start):
        return comments.of_mode(self.study, "live").get(text__startswith=start)

    def act(self, start_of_text, **fields):
        return self.client.post(f"{CODE}comments/{self.comment(start_of_text).pk}/", {"script": 1, **fields})

    def code(self, start_of_text, *names):
        """With no name, it is done and has no code."""
        for fields in [{"name": name} for name in names] or [{"action": "done"}]:
            assert self.act(start_of_text, **fields).status_code == 200

    def get(self, page="", **query):
        return self.client.get(CODE + page, query)

    def post(self, path, **fields):
        return self.client.post(CODE + path, fields)
