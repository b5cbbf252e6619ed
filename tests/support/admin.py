"""Using the admin without a browser."""

from bs4 import BeautifulSoup

from core.background import jobs
from core.models import Job

HOME = "/admin/studies/trial/"


def text_of(response):
    return " ".join(BeautifulSoup(response.text, "html.parser").get_text(" ").split())


def through_job(client, path, **fields):
    """Start a job by a form, do it, and follow on to its result."""
    started = client.post(path, fields)
    assert started.status_code == 302, text_of(started)
    job = Job.objects.get(pk=started.url.split("/")[-2])
    jobs.run(job.pk)
    job.refresh_from_db()
    assert job.error == ""
    return client.get(started.url, follow=True)
