"""The specs of testers' sources: where testers come from, and how they are handed back."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, ClassVar, Literal, NamedTuple, get_args
from urllib.parse import quote, urlsplit

from pydantic import AfterValidator, Field

from core.registry import Registry
from core.schema.specs import Key, Line, Markdown, Problem, Spec, Typed, suggestion
from core.translation import gettext_noop

PLACEHOLDER = re.compile(r"\{([\w-]+)\}")
_PAGE_PARAMETERS = ("after", "action", "_at")
RESERVED_PARAMETERS = (*_PAGE_PARAMETERS, "lang", "_as")
"""The query parameters that testers' pages use themselves."""


def _web_address(text: str) -> str:
    parts = urlsplit(text)
    if text and (parts.scheme not in ("http", "https") or not parts.hostname or re.search(r"\s", text)):
        raise ValueError("this should be a web address that starts with https:// and has no spaces")
    return text


Address = Annotated[Line, AfterValidator(_web_address)]
ADDRESS_HELP = "{id}, {code} and {participant} are filled in."


class ExitRoute(NamedTuple):
    code: str = ""
    url: str = ""


class Exit(Spec):
    """The code or address for testers whose study ends in one way other than completing."""

    label = "Exit"

    outcome: Literal["declined", "screened_out", "over_quota", "withdrawn", "missed"] = Field(
        description="How the study ended for them."
    )
    code: Line = Field("", description="Shown on their final page.")
    url: Address = Field("", title="Address", description="A button on that page.")

    def __str__(self) -> str:
        return f"{self.outcome} {self.code}".strip()

    @classmethod
    def outcomes(cls) -> tuple[str, ...]:
        return get_args(cls.model_fields["outcome"].annotation)


class SourceSpec(Typed):
    """Where testers come from, and how they are handed back."""

    registry = Registry("source")

    panel: ClassVar[str] = ""
    """Its name on testers' pages."""
    ids_are_guessable: ClassVar[bool] = False
    ids_span_studies: ClassVar[bool] = False
    submission_parameter: ClassVar[str] = ""
    """Names one attempt. Unlike the id, other researchers do not know it."""
    study_parameter: ClassVar[str] = ""
    """Names the panel's study, if the panel needs a study with a code of its own for each wave."""
    needs_invitation: ClassVar[bool] = False
    may_ask_for_email: ClassVar[bool] = True
    without_code: ClassVar[str] = ""
    """What to tell a tester whose outcome has no exit."""

    completion_code: Line = Field("", description="Shown to a tester once their last page is stored.")
    exits: list[Exit] = Field(
        [],
        title="Other exits",
        description=f"A code or address for those who do not complete. {ADDRESS_HELP}",
    )

    def parameters(self) -> list[str]:
        """Return the names of the link's query parameters to keep. The first holds the tester's id."""
        return []

    def link_query(self) -> str:
        """Return the query that follows the study's link where the researcher pastes it into the panel."""
        return ""

    def needs_signature(self) -> bool:
        return False

    def signing_workspace(self) -> str:
        """Return the id of the panel's workspace from which signed links must come."""
        return ""

    def is_preview(self, parameters: Mapping[str, str]) -> bool:
        """Return whether a link's parameters are those of the panel's preview for researchers."""
        return False

    def returns_testers(self) -> bool:
        """Return whether the last page goes on to the panel by itself, which stops the panel's clock."""
        return bool(self.parameters()) and not self.needs_invitation

    def is_called_by_server(self, url: str) -> bool:
        """Return whether the server, instead of the tester's browser, opens this completion address."""
        return False

    def completion(self) -> ExitRoute:
        return ExitRoute(self.completion_code)

    def complete(self, route: ExitRoute) -> ExitRoute:
        """Return the route with whatever the panel's conventions add to it."""
        return route

    def exit_route(self, outcome: str) -> ExitRoute:
        """Return the code and address for a tester whose study ended with this outcome."""
        if outcome == "completed":
            return self.complete(self.completion())
        routes = (ExitRoute(each.code, each.url) for each in self.exits if each.outcome == outcome)
        return self.complete(next(routes, ExitRoute()))

    def address_problem(self, url: str) -> str | None:
        known = {"code", "participant", *self.parameters(), *(["id"] if self.parameters() else [])}
        for name in PLACEHOLDER.findall(url):
            if name not in known:
                return f"nothing fills {{{name}}} in the address; {suggestion(name, sorted(known))}"
        return None

    def problems(self) -> Iterator[Problem]:
        completion = self.exit_route("completed")
        if problem := self.address_problem(completion.url):
            yield Problem((), problem)
        for index, each in enumerate(self.exits):
            here = ("exits", index)
            if problem := self.address_problem(each.url):
                yield Problem(here, problem)
            if any(earlier.outcome == each.outcome for earlier in self.exits[:index]):
                yield Problem(here, f"{each.outcome} has two exits")
            if not each.code and not each.url:
                yield Problem(here, f"the exit for {each.outcome} has neither a code nor an address")


class _WithAddress(SourceSpec):
    """A source that can send those who complete to an address."""

    completion_url: Address = Field(
        "", title="Completion address", description=f"Where those who complete go next. {ADDRESS_HELP}"
    )

    def completion(self) -> ExitRoute:
        return ExitRoute(self.completion_code, self.completion_url)


class LinkSource(_WithAddress, name="link"):
    """Anyone who has the link. With an id parameter it serves any panel that has no preset."""

    label = "Open link"
    ids_are_guessable = True

    id_parameter: Line = Field("", description="The part of the link that names a tester, if one does.")
    keep: list[Key] = Field(
        [],
        title="Further parameters to keep",
        max_length=10,
        description="Stored beside the id. Addresses can use them as {NAME}.",
    )

    def parameters(self) -> list[str]:
        return [self.id_parameter, *self.keep] if self.id_parameter else []

    def link_query(self) -> str:
        return "&".join(f"{name}={{{name}}}" for name in self.parameters())

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if self.keep and not self.id_parameter:
            yield Problem(("keep",), "further parameters are kept only beside an id_parameter")
        for name in self.parameters():
            if name in _PAGE_PARAMETERS or not re.fullmatch(r"[\w-]+", name, re.ASCII):
                yield Problem(("id_parameter",), f"a link's parameter cannot be called {name!r}")


class InvitationSource(_WithAddress, name="invitation"):
    """Links that you hand out yourself. Each enrols one person."""

    label = "Single-use links"
    needs_invitation = True

    def parameters(self) -> list[str]:
        return ["invitation"]


class EmailSource(InvitationSource, name="email"):
    """Single-use links, mailed to a list that you upload on the Recruit tab."""

    label = "E-mail invitations"
    ids_span_studies = True

    subject: Line = Field(
        "Invitation: {title}", min_length=1, description="{name}, {title} and {link} are filled in."
    )
    message: Markdown = Field(
        "Hello {name},\n\nWe would like to invite you to the study “{title}”. "
        "This link is yours alone, so please do not pass it on:\n\n{link}",
        description="Plain text. {name}, {title} and {link} are filled in. A link to opt out is added.",
    )

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if "{link}" not in self.message:
            yield Problem(("message",), "the message needs {link} where the tester's link goes")
        for field in ("subject", "message"):
            for name in PLACEHOLDER.findall(getattr(self, field)):
                if name not in ("name", "title", "link"):
                    yield Problem((field,), f"nothing fills {{{name}}}; use {{name}}, {{title}} or {{link}}")


def _paid_for_not_completing(source: SourceSpec) -> Iterator[Problem]:
    """Find exits that share the completion's code or address, for which the panel would pay in full."""
    completion = source.exit_route("completed")
    for index, each in enumerate(source.exits):
        if (each.code and each.code == completion.code) or (each.url and each.url == completion.url):
            message = f"{source.panel} would take {each.outcome} for a completion; give it an exit of its own"
            yield Problem(("exits", index), message)


class ProlificSource(SourceSpec, name="prolific"):
    """Testers from Prolific. An exit needs only its code; over_quota shares that of screened_out."""

    label = panel = "Prolific"
    ids_span_studies = True
    submission_parameter, study_parameter = "SESSION_ID", "STUDY_ID"
    may_ask_for_email = False
    without_code = gettext_noop("Please return your submission on Prolific.")

    signed_links: bool = Field(
        False, description="Admit only links that Prolific has signed. Switch on its secure external URL too."
    )
    workspace_id: Line = Field(
        "",
        title="Workspace id",
        description="Signed links must come from it. It follows /workspaces/ in the address of its page.",
    )
    screen_out_slots: int | None = Field(
        None,
        ge=1,
        le=10_000_000,
        title="Screen-out slots",
        description="As many as you set at Prolific, which pauses the study when they run out.",
    )

    def parameters(self) -> list[str]:
        return ["PROLIFIC_PID", "STUDY_ID", "SESSION_ID"]

    def link_query(self) -> str:
        return "&".join(f"{name}={{{{%{name}%}}}}" for name in self.parameters())

    def needs_signature(self) -> bool:
        return self.signed_links

    def signing_workspace(self) -> str:
        return self.workspace_id.strip().lower()

    def is_preview(self, parameters: Mapping[str, str]) -> bool:
        # A submission's id has 24 hexadecimal digits, as a study's has. A preview gets a short, made-up one.
        # The test is narrow, because a paid tester must never be taken for a preview.
        return bool(
            re.fullmatch(r"[0-9a-f]{24}", parameters.get("STUDY_ID", ""))
            and re.fullmatch(r"0[0-9a-z]{8,13}", parameters.get("SESSION_ID", ""))
        )

    def complete(self, route: ExitRoute) -> ExitRoute:
        if route.code and not route.url:
            url = f"https://app.prolific.com/submissions/complete?cc={quote(route.code, '')}"
            return ExitRoute(route.code, url)
        return route

    def exit_route(self, outcome: str) -> ExitRoute:
        route = super().exit_route(outcome)
        return super().exit_route("screened_out") if outcome == "over_quota" and not any(route) else route

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        yield from _paid_for_not_completing(self)
        if not self.completion_code:
            yield Problem(("completion_code",), "Prolific needs the completion code that it gave you")
        if self.signed_links and not self.signing_workspace():
            message = "signed links need your workspace's id, or any researcher could have links signed"
            yield Problem(("workspace_id",), message)


def _is_server_side(url: str) -> bool:
    return "sonaapi.svc" in url.casefold()


class SonaSource(SourceSpec, name="sona"):
    """Students from a SONA pool, who get their credit through the browser or from this server."""

    label = panel = "SONA"
    ids_are_guessable = True

    credit_url: Address = Field(
        "",
        title="Credit address",
        description="SONA's client-side or server-side completion URL, ending in survey_code={id} or XXXX.",
    )
    credit: Literal["auto", "browser", "server"] = Field(
        "auto", description="Who opens that address. auto: the server if it is SONA's server-side one."
    )

    def parameters(self) -> list[str]:
        return ["id"]

    def link_query(self) -> str:
        return "id=%SURVEY_CODE%"

    def is_called_by_server(self, url: str) -> bool:
        return bool(url) and (self.credit == "server" or (self.credit == "auto" and _is_server_side(url)))

    def completion(self) -> ExitRoute:
        return ExitRoute(self.completion_code, self.credit_url)

    def complete(self, route: ExitRoute) -> ExitRoute:
        return route._replace(url=route.url.replace("survey_code=XXXX", "survey_code={id}"))

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if "{id}" not in self.exit_route("completed").url:
            yield Problem(("credit_url",), "SONA needs its completion URL, with {id} for the survey code")
        for index, each in enumerate(self.exits):
            if _is_server_side(each.url):
                message = "testers open an exit themselves, so use SONA's client-side URL"
                yield Problem(("exits", index), message)


class ConnectSource(_WithAddress, name="cloudresearch"):
    """Testers from CloudResearch Connect, which adds their ids to the link by itself."""

    label = "CloudResearch Connect"
    panel = "Connect"
    ids_span_studies = True
    submission_parameter, study_parameter = "assignmentId", "projectId"
    may_ask_for_email = False
    without_code = gettext_noop("Please return this project on Connect.")

    def parameters(self) -> list[str]:
        return ["participantId", "assignmentId", "projectId"]

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        yield from _paid_for_not_completing(self)
        if not any(self.completion()):
            yield Problem(("completion_url",), "Connect needs its completion address or code")
