"""Calling the REST API without a server."""

import json

from django.test import Client

from core.background import jobs
from core.models import ApiToken, Job


class Api:
    def __init__(self, who):
        """`who` is an account, or a secret."""
        secret = who if isinstance(who, str) else ApiToken.issue(who, "test")
        self.client = Client(headers={"Authorization": f"Bearer {secret}"})

    def __call__(self, method, route, body=None, status=None, form=None):
        path = route if "/api/v1/" in route else f"/api/v1/{route}"
        if form:
            response = self.client.post(path, form)
        else:
            response = self.client.generic(
                method, path, "" if body is None else json.dumps(body), "application/json"
            )
        assert response.status_code == status if status else response.status_code < 300, response.content
        return (
            response.json()
            if response.get("Content-Type") == "application/json" and not response.streaming
            else response.getvalue()
        )

    def finish(self, started):
        work()
        done = self("GET", started["url"])
        assert (done["status"], done["error"]) == ("done", "")
        return done


def work():
    while job := Job.objects.filter(status="queued").order_by("created_at").first():
        jobs.run(job.pk)
