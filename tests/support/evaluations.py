"""Running an offline evaluation without a worker."""

from analysis.offline import plan, running
from catalogues import lineup
from core.background import jobs
from core.files import stored_files
from core.models import Job


def work():
    while job := Job.objects.filter(status="queued", kind="evaluate").order_by("created_at").first():
        jobs.run(job.pk)


def start(catalogue, *names, owner=None, **settings):
    document = {"recommenders": lineup.from_texts(names), "checks": [], "max_users": 120, **settings}
    return running.start(catalogue, plan.parse(document), owner)


def evaluate(catalogue, *names, **settings):
    evaluation = start(catalogue, *names, **settings)
    work()
    evaluation.refresh_from_db()
    assert (evaluation.status, evaluation.error) == ("done", "")
    return evaluation


def board(evaluation):
    return {entry["key"]: entry for entry in evaluation.results["leaderboard"]}


def file_of(evaluation, name):
    return stored_files.read(dict(evaluation.files)[name]).decode()
