"""Making and revoking a report's link, and keeping its PDF and DOCX in step with the words that it shows."""

import secrets
from collections.abc import Collection

from analysis.document.files import write_formats
from analysis.models import Output
from analysis.sharing.edition import DOWNLOADS, Edition
from core.background import jobs
from core.backups import ledger
from core.errors import ConflictError
from core.files import scratch, stored_files
from core.models import Job
from studies import audit
from studies.enrolment import admission


def share(output: Output, words: Collection[int] | None = None) -> None:
    """Make or keep the link. `words` are the places of the ticked passages; None keeps the choice."""
    with admission.locked(output.study_id):
        output.refresh_from_db()
        if output.erased_at:
            return
        if not output.edition and output.job.status == Job.Status.DONE:
            raise ConflictError(
                "This report was made by an earlier release, and holds more than may be shared. "
                "Make a new report, and share that."
            )
        output.share_token = output.share_token or secrets.token_urlsafe(24)
        if words is not None and output.edition:
            ticked = Edition(output).usable(words)
            for place in set(output.ticked_words) - set(ticked):
                ledger.record("unticked", ledger.digest(f"{output.share_token} {place}"))
            output.ticked_words = ticked
            _renew_documents(output, ticked)
        output.save(update_fields=["share_token", "ticked_words"])
        detail = f"shared, with {len(output.ticked_words)} passage(s) of free text"
        audit.record(output.study_id, audit.Action.SHARED, detail)


def revoke(output: Output) -> None:
    """Revoke the link and forget the ticks, so that a later link starts without testers' words."""
    with admission.locked(output.study_id):
        output.refresh_from_db()
        if output.share_token:
            ledger.record("revoked", ledger.digest(output.share_token))
        output.share_token, output.ticked_words = "", []
        output.save(update_fields=["share_token", "ticked_words"])
        _renew_documents(output, [])
        audit.record(output.study_id, audit.Action.SHARED, "revoked")


def documents(output: Output) -> stored_files.Files:
    """Return the PDF and DOCX to serve. Until those with the right words are made, they quote nobody."""
    words = Edition(output).usable(output.ticked_words)
    if words != output.documents.get("words", []):
        with admission.locked(output.study_id):
            output.refresh_from_db()
            if output.edition:
                _renew_documents(output, Edition(output).usable(output.ticked_words))
    return output.documents.get("files") or output.edition


def _renew_documents(output: Output, words: list[int]) -> None:
    if words == output.documents.get("words", []):
        return
    stored_files.discard(*(stored for _, stored in output.documents.get("files", [])))
    output.documents = {"words": words, "files": []}
    output.save(update_fields=["documents"])
    if words and DOWNLOADS.keys() & dict(output.edition):
        title = f"Shared report of {output.study.slug}"
        jobs.send(jobs.create("share_documents", title, None, output_id=str(output.pk)).pk)


def make_documents(progress: jobs.Progress, output_id: str) -> None:
    """Write the PDF and DOCX with the ticked words, as a job."""
    output = Output.objects.get(pk=output_id)
    if not output.documents.get("words") or output.documents["files"]:
        return
    formats = [DOWNLOADS[name] for name, _ in output.edition if name in DOWNLOADS]
    with scratch.folder() as folder, stored_files.Batch(f"outputs/{output.pk}") as batch:
        document = Edition(output).document(output.documents["words"])
        files = batch.save(write_formats(folder, document, formats))
        with admission.locked(output.study_id):
            if Output.objects.get(pk=output_id).documents == output.documents:
                output.documents["files"] = files
                output.save(update_fields=["documents"])
                batch.keep()


def revoke_again() -> None:
    """After a restore, take back the links and the words that had been taken back before it."""
    revoked, unticked = ledger.keys("revoked"), ledger.keys("unticked")
    for output in Output.objects.exclude(share_token=""):
        token, ticked = output.share_token, output.ticked_words
        kept = [place for place in ticked if ledger.digest(f"{token} {place}") not in unticked]
        if ledger.digest(token) in revoked:
            revoke(output)
        elif kept != ticked:
            Output.objects.filter(pk=output.pk).update(ticked_words=kept)
