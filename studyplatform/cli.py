"""The `studyplatform` command."""

import atexit
import gc
import io
import os
import sys

from core.errors import InputError
from studyplatform import checkout
from studyplatform.ops import supervisor

_USAGE = """\
usage: studyplatform COMMAND [--help]

  demo            a sample study with simulated testers and a report, then serve
  serve           the web server, a worker and the scheduler (or apart: web, worker, beat)
  catalogue       import items and ratings
  evaluate        compare recommenders offline, on held-out ratings
  score           the same metrics for lists or predictions made elsewhere
  study           create, import, export or follow a study
  questionnaire   import questions from a spreadsheet or lines of text
  recruit         quotas, invitations and payment
  simulate        send simulated testers through a study
  report          write a study's report
  plan            work out how many testers a study needs, and their cost
  analyse         write the same report for a table collected elsewhere
  export          write a study's data as tables, or as a replication bundle
  rebuild         make the report again from a bundle
  experiment      report on an online experiment, or upload a past one
  doctor          check an installation
  backup, restore the whole installation, to and from one file
  token           make a token for the REST API
  changepassword  set an account's password
  test, lint      check a checkout

Data is kept in STUDYPLATFORM_DATA_DIR, or else in your user data directory."""

# Django's own commands, which unlike ours do not prepare an empty data directory.
_COMMANDS_THAT_NEED_TABLES = ("changepassword", "createsuperuser")
_OPEN_FILES = 10_240  # the most that every version of macOS grants


def _migrate() -> None:
    import django

    django.setup()
    from core.commands import migrate

    migrate()


def _allow_more_open_files() -> None:
    """Raise the limit on open files, since each connection is one and macOS starts with only 256."""
    if sys.platform != "win32":
        import resource

        allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, min(_OPEN_FILES, ceiling)), ceiling))


def main() -> None:
    command, arguments = (sys.argv[1:] or ["--help"])[0], sys.argv[2:]
    if command in ("-h", "--help"):
        print(_USAGE)
        return
    # An exported study or a log must not depend on the locale, which on Windows lacks most characters.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Start-up makes many objects that live until the end. The collector would walk them often, and at exit.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    supervisor.end_with_parent()
    _allow_more_open_files()
    # Not setdefault: the variable may be left over from another Django project.
    os.environ["DJANGO_SETTINGS_MODULE"] = "studyplatform.settings"
    try:
        if command in checkout.COMMANDS:
            sys.exit(checkout.COMMANDS[command](arguments))
        from django.core.management import execute_from_command_line

        if command in _COMMANDS_THAT_NEED_TABLES:
            _migrate()
        execute_from_command_line(["studyplatform", command, *arguments])
    except InputError as error:
        sys.exit(str(error))
    except EOFError:
        sys.exit(f"{command} asks questions, so run it in a terminal.")
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
