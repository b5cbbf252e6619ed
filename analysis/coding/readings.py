"""Recording which comments a coder has done, and for which codes."""

from django.db import transaction
from django.db.models import QuerySet

from analysis.models import Coder, Comment, Reading


@transaction.atomic
def mark_done(comment: Comment, coder: Coder) -> None:
    """Record that the coder has judged the comment for every code that exists now."""
    reading, is_new = Reading.objects.get_or_create(comment=comment, coder=coder)
    if not is_new:
        reading.unjudged_codes.clear()


def done_by(coder: Coder) -> QuerySet[Reading, int]:
    """Return the ids of the comments that the coder has judged for every code."""
    return coder.readings.filter(unjudged_codes=None).values_list("comment", flat=True)
