"""Asking for reports and exports, making them, and handing out their files."""

import shutil
import uuid
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.http import FileResponse, Http404
from django.urls import reverse

from analysis.exports import csv_files
from analysis.exports.dataset import Dataset
from analysis.models import Output
from core import jobs
from core.models import User
from studies.models import Study

# A report needs its own styles and embedded charts, and nothing else.
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


def create(study: Study, kind: str, mode: str, user: User | None) -> Output:
    """Store the request with its job, which the caller then sends or runs."""
    study.published()
    output_id = uuid.uuid4()
    title, tab = f"{kind.title()} of {study.slug}", reverse("reports", args=[study.slug])
    with transaction.atomic():
        job = jobs.create("make_output", title, user, tab, output_id=str(output_id))
        return Output.objects.create(id=output_id, study=study, kind=kind, mode=mode, job=job)


def request(study: Study, kind: str, mode: str, user: User | None) -> Output:
    output = create(study, kind, mode, user)
    jobs.send(output.job_id)
    return output


def make(progress: jobs.Progress, output_id: str) -> None:
    output = Output.objects.get(pk=output_id)
    progress(0.02, "Reading the data")
    write = _write_report if output.kind == Output.Kind.REPORT else _write_export
    output.files = []  # an earlier try may have got this far
    with TemporaryDirectory() as folder:
        for path in write(output, Path(folder), progress):
            with path.open("rb") as file:
                output.files.append(
                    [path.name, default_storage.save(f"outputs/{output.pk}/{path.name}", File(file))]
                )
    output.save(update_fields=["files"])


def _write_report(output: Output, folder: Path, progress: jobs.Progress) -> list[Path]:
    from analysis.reports import files  # brings in pandas and statsmodels, which the web process must not

    return files.write(output.study, output.mode, folder, progress)


def _write_export(output: Output, folder: Path, progress: jobs.Progress) -> list[Path]:
    archive = folder / "export.zip"
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
        for path in csv_files.write(Dataset(output.study, output.mode), folder, progress):
            zipped.write(path, path.name)
    return [archive]


def copy_to(output: Output, folder: Path) -> list[Path]:
    for name, stored in output.files:
        with default_storage.open(stored) as source, (folder / name).open("wb") as target:
            shutil.copyfileobj(source, target)
    return [folder / name for name in output.file_names]


def file_response(output: Output, name: str, as_attachment: bool = True) -> FileResponse:
    """The caller must have checked that the user may see the output's study."""
    stored = dict(output.files).get(name)
    if stored is None:
        raise Http404
    file_name = f"{output.study.slug}-{output.mode}-{name}"
    response = FileResponse(default_storage.open(stored), as_attachment=as_attachment, filename=file_name)
    response["Content-Security-Policy"] = _REPORT_POLICY
    return response
