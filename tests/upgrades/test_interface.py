"""Nothing that a program could rely on may disappear. To add new names: STUDYPLATFORM_TEST_RECORD=1."""

import argparse
import dataclasses
import inspect
import os
import re
from pathlib import Path

from django.contrib.admindocs.views import extract_views_from_urlpatterns
from django.core.management import get_commands, load_command_class
from django.urls import get_resolver

from analysis import metrics, stats
from analysis.exports import files
from catalogues import plugins
from core.background.jobs import no_progress
from core.schema.specs import Spec
from studies.protocol.document import Protocol
from tests.support.designs import mixed_design, publish

RECORDED = Path(__file__).with_name("interface.txt")


def options(name, parser):
    yield f"command {name}"
    for place, action in enumerate(each for each in parser._actions if not each.option_strings):
        if isinstance(action, argparse._SubParsersAction):
            for word, inner in action.choices.items():
                yield from options(f"{name} {word}", inner)
        else:
            yield f"command {name} #{place + 1} {action.dest}"
    flags = {flag for action in parser._actions for flag in action.option_strings}
    flags -= {
        "-h",
        "--help",
        "-v",
        "--verbosity",
        "--version",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }
    yield from (f"command {name} {flag}" for flag in flags)


def commands():
    for name, app in get_commands().items():
        if name != "makemessages" and not app.startswith(("django", "drf", "rest")):
            yield from options(name, load_command_class(app, name).create_parser("studyplatform", name))


def routes(client):
    for _, pattern, *_ in extract_views_from_urlpatterns(get_resolver().url_patterns):
        if not pattern.startswith("api/"):
            yield "route /" + re.sub(r"<[^>]*>", "<>", pattern)
    yield from (
        f"route {path}" for path in ("/healthz", "/healthz/workers") if client.get(path).status_code != 404
    )
    schema = client.get("/api/v1/schema/?format=json").json()
    assert client.get("/api/v1/schema/?format=json").json() == schema
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            yield f"api {method} {path}"
            yield from (
                f"api {method} {path} ?{each['name']}"
                for each in operation.get("parameters", ())
                if each["in"] == "query"
            )
    for name, component in schema["components"]["schemas"].items():
        yield from (f"api {name}.{field}" for field in component.get("properties", ()))


def columns(folder):
    for path in files.write(publish(mixed_design()), "live", folder, no_progress, ["csv"]):
        if path.suffix == ".csv":
            yield from (
                f"export {path.name} {column}" for column in path.read_text().splitlines()[0].split(",")
            )


def parameters(name, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        yield f"python {name}({'*' if each.kind == each.KEYWORD_ONLY else place}: {each.name})"


def python():
    for module in (stats, metrics, plugins):
        for name in module.__all__:
            yield f"python {(full := f'{module.__name__}.{name}')}"
            if inspect.isfunction(member := getattr(module, name)):
                yield from parameters(full, member)
            elif inspect.isclass(member):
                fields = (
                    [each.name for each in dataclasses.fields(member)]
                    if dataclasses.is_dataclass(member)
                    else []
                )
                yield from (
                    f"python {full}.{each}"
                    for each in (*fields, *vars(member))
                    if not each.startswith(("_", "model_"))
                )
                for word, method in vars(member).items():
                    yield from (
                        parameters(f"{full}.{word}", method)
                        if inspect.isfunction(method) and word[0] != "_"
                        else ()
                    )


def study_file(kind=Spec):
    for each in kind.__subclasses__():
        if each.__module__.startswith((Protocol.__module__.rpartition(".")[0], "catalogues.specs")):
            yield from (
                f"study {getattr(each, 'type_name', each.__name__)}.{name}" for name in each.document_fields()
            )
        yield from study_file(each)


def test_nothing_has_gone_and_everything_new_is_recorded(client, films, tmp_path):
    now = {*commands(), *routes(client), *columns(tmp_path), *python(), *study_file()}
    before = set(RECORDED.read_text().splitlines())
    assert sorted(before - now) == []
    if os.environ.get("STUDYPLATFORM_TEST_RECORD"):
        RECORDED.write_text("".join(f"{line}\n" for line in sorted(now)))
    else:
        assert sorted(now - before) == []
