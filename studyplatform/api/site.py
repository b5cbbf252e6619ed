"""Endpoints that an experiment's site calls with its key. Ids go in bodies, which no access log keeps."""

from typing import cast

from django.http import Http404

from experiments import forgetting, intake, serving
from experiments.models import Experiment, SiteKey
from studyplatform.api.authentication import SiteKeyAuthentication
from studyplatform.api.base import Endpoint, Reply, operation


class _SiteEndpoint(Endpoint):
    authentication_classes = [SiteKeyAuthentication]

    def experiment(self, slug: str) -> Experiment:
        experiment = cast(SiteKey, self.request.auth).experiment
        if experiment.slug != slug:
            raise Http404
        return experiment


class Assign(_SiteEndpoint):
    @operation("assign_arm", serving.Assignment, body=serving.AssignmentRequest)
    def post(self, slug: str, body: serving.AssignmentRequest) -> serving.Assignment:
        """Return a user's arm, which is always the same. The user counts once you send an exposure."""
        return serving.assign(self.experiment(slug), body)


class Events(_SiteEndpoint):
    @operation("send_events", intake.Receipt, body=intake.Batch)
    def post(self, slug: str, body: intake.Batch) -> intake.Receipt:
        """Store all of a batch's events, or none. A batch may be late, out of order or sent again."""
        return intake.store(self.experiment(slug), body)


class Forgotten(Reply):
    deleted: int


class Forget(_SiteEndpoint):
    @operation("forget_user", Forgotten, body=serving.SiteUser)
    def post(self, slug: str, body: serving.SiteUser) -> Forgotten:
        """Delete one user's events and the stored reports that hold them, and take no more of theirs."""
        return Forgotten(deleted=forgetting.forget(self.experiment(slug), body.user))
