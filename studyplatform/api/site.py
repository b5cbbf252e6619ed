"""What the site under test calls, with its experiment's key. Ids go in bodies, which no access log keeps."""

from typing import cast

from django.http import Http404

from experiments import forgetting, intake, serving
from experiments.models import Experiment, SiteKey
from studyplatform.api.authentication import SiteKeyAuthentication
from studyplatform.api.base import Endpoint, Reply, operation


class _Site(Endpoint):
    authentication_classes = [SiteKeyAuthentication]

    def experiment(self, slug: str) -> Experiment:
        if (own := cast(SiteKey, self.request.auth).experiment).slug != slug:
            raise Http404
        return own


class Assign(_Site):
    @operation("assign_arm", serving.Assignment, body=serving.AssignmentRequest)
    def post(self, slug: str, body: serving.AssignmentRequest) -> serving.Assignment:
        """Always the same for one user. They count only once you send an exposure."""
        return serving.assign(self.experiment(slug), body)


class Events(_Site):
    @operation("send_events", intake.Receipt, body=intake.Batch)
    def post(self, slug: str, body: intake.Batch) -> intake.Receipt:
        """All are stored, or none. A batch may be late, out of order or sent again."""
        return intake.store(self.experiment(slug), body)


class Forgotten(Reply):
    deleted: int


class Forget(_Site):
    @operation("forget_user", Forgotten, body=serving.SiteUser)
    def post(self, slug: str, body: serving.SiteUser) -> Forgotten:
        """Delete one user's events and the stored reports that hold them, and take no more of theirs."""
        return Forgotten(deleted=forgetting.forget(self.experiment(slug), body.user))
