"""The `demo` command."""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.urls import reverse

from analysis import outputs
from analysis.models import Output
from catalogues import storage
from catalogues.importing import reading
from catalogues.jobs import summary
from core import commands
from core.background import jobs
from studies.models import Mode
from studyplatform import demo
from studyplatform.ops import serving
from studyplatform.ops.supervisor import Supervisor
from studyplatform.simulation import run


class Command(commands.Command):
    help = "Publish a sample study, send simulated testers through it, make its report, then serve."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--catalogue", type=Path, metavar="PATH", help="A MovieLens folder or zip.")
        parser.add_argument("--no-serve", action="store_true", help="Stop once the report is made.")
        parser.add_argument("--out", type=Path, metavar="DIR", help="Where to copy the report.")
        serving.add_arguments(parser)

    def run(self, **options: Any) -> None:
        address, should_serve = serving.Address(options["host"], options["port"]), not options["no_serve"]
        if should_serve:
            address.check()
            address.tell_workers()
        folder = commands.output_folder(options["out"] or settings.DATA_DIR / "demo-report")
        source = reading.read_path(options["catalogue"]) if options["catalogue"] else None
        self.warn(source.warnings if source else [])
        study = demo.published_study(storage.save("movielens", source) if source else None)
        version = study.published()
        self.say(f"The study {study.slug} is at version {version.number}. {summary(version.catalogue)}")
        effects = demo.planted_effects(study)
        self.say(f"Sending simulated testers, with these effects planted: {', '.join(effects)}")
        self.say(run.summary(run.simulate(study, demo.TESTERS, demo.SEED, effects=effects, replace=True)))

        web = [address.web_command] if should_serve else []
        with Supervisor(*serving.BACKGROUND, *web) as supervisor:
            self.say("A Celery worker is making the report ...")
            output = outputs.request(study, Output.Kind.REPORT, Mode.SIMULATED, None, ["html", "pdf"])
            jobs.wait(output.job_id, supervisor.check)
            output.refresh_from_db()
            report = outputs.copy_to(output, folder)[0]
            if should_serve:
                address.wait_until_ready(supervisor)
            self.say(
                "",
                f"Report:       {report}",
                f"Admin:        {address.url}{reverse('studies')}",
                f"Login:        {serving.login_notice()}",
                f"Tester link:  {address.url}{study.join_path}",
                "",
            )
            if should_serve:
                self.say("Simulated testers take no live places, so you can take part. Press Ctrl-C to stop.")
                supervisor.run_for_ever()
            else:
                self.say("The links work once you run the serve command.")
