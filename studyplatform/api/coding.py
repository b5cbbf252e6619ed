"""Comments, codes and codings. They show no condition, so a coder may use them."""

from typing import Literal

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from pydantic import Field

from analysis.coding import codebook, comments
from analysis.coding.codebook_views import CodeForm
from analysis.models import Code, Coding, Comment, Reading
from core.schema.request_bodies import Body
from core.web.forms import checked
from studies.models import Study
from studyplatform.api.base import Paging, Reply, given, operation, refusal
from studyplatform.api.participants import Mode
from studyplatform.api.studies import Role, StudyEndpoint

Tone = Literal["", "praise", "complaint"]


class CommentView(Reply):
    key: str
    question: str = Field(description="STEP.QUESTION; empty for an observer's note.")
    text: str


class _CommentFilter(Paging):
    mode: Mode = "live"
    question: str | None = None


class Comments(StudyEndpoint):
    @operation("list_comments", list[CommentView], query=_CommentFilter)
    def get(self, slug: str, query: _CommentFilter) -> object:
        found = comments.of_mode(self.study(slug, Role.CODER), query.mode).order_by("key")
        return self.page(
            found if query.question is None else found.filter(question=query.question),
            CommentView.model_validate,
        )


class CodeView(Reply):
    id: int
    name: str
    definition: str
    theme: str
    tone: Tone


class CodeChange(Body):
    name: str | None = None
    definition: str | None = None
    theme: str | None = None
    tone: Tone | None = None


def _saved(code: Code, body: CodeChange) -> CodeView:
    form = CodeForm(
        {name: getattr(code, name) for name in CodeChange.model_fields} | given(body), instance=code
    )
    checked(form)
    return CodeView.model_validate(form.save())


class Codes(StudyEndpoint):
    @operation("list_codes", list[CodeView])
    def get(self, slug: str) -> object:
        return self.page(self.study(slug, Role.CODER).codes.all(), CodeView.model_validate)

    @operation("create_code", CodeView, 201, CodeChange)
    def post(self, slug: str, body: CodeChange) -> CodeView:
        return _saved(Code(study=self.study(slug, Role.CODER)), body)


class OneCode(StudyEndpoint):
    @operation("change_code", CodeView, body=CodeChange)
    def patch(self, slug: str, code_id: int, body: CodeChange) -> CodeView:
        return _saved(get_object_or_404(self.study(slug, Role.CODER).codes, pk=code_id), body)


class CodingView(Reply):
    id: int
    comment: str
    code: str
    coder: str
    start: int
    end: int


def _coding(row: Coding) -> CodingView:
    return CodingView(
        id=row.pk,
        comment=row.comment.key,
        code=row.code.name,
        coder=row.coder.name,
        start=row.start,
        end=row.end,
    )


def _codings(study: Study) -> QuerySet[Coding]:
    return Coding.objects.filter(comment__in=comments.of_study(study)).select_related(
        "comment", "code", "coder"
    )


class _CodingFilter(Paging):
    mode: Mode = "live"
    code: str | None = None
    coder: str | None = None


class Read(Body):
    comment: str = Field(description="Its key.")


class NewCoding(Read):
    code: str = Field(description="Its name. A new name makes a new code.")
    start: int = Field(0, ge=0, description="In Unicode code points.")
    end: int | None = Field(None, ge=1, description="By default, the comment's end.")


class _CodingEndpoint(StudyEndpoint):
    def read(self, study: Study, key: str) -> tuple[Comment, Reading]:
        if (comment := comments.of_study(study).filter(key=key).first()) is None:
            raise refusal("comment", "there is no such comment")
        return comment, Reading.objects.get_or_create(
            comment=comment, coder=comments.coder_of(study, self.user)
        )[0]


class Codings(_CodingEndpoint):
    @operation("list_codings", list[CodingView], query=_CodingFilter)
    def get(self, slug: str, query: _CodingFilter) -> object:
        named = {f"{name}__name": value for name, value in given(query, "mode", *Paging.model_fields).items()}
        return self.page(
            _codings(self.study(slug, Role.CODER)).filter(comment__participant__mode=query.mode, **named),
            _coding,
        )

    @operation("create_coding", CodingView, 201, NewCoding)
    def post(self, slug: str, body: NewCoding) -> CodingView:
        """As yourself. It also marks the comment as read by you, and may be repeated."""
        study = self.study(slug, Role.CODER)
        with transaction.atomic():
            comment, reading = self.read(study, body.comment)
            if not body.start < (end := body.end or len(comment.text)) <= len(comment.text):
                raise refusal(
                    "end", f"that passage is not in the comment, which has {len(comment.text)} characters"
                )
            code = codebook.named(study, body.code)
            return _coding(
                Coding.objects.get_or_create(
                    comment=comment, coder=reading.coder, code=code, start=body.start, end=end
                )[0]
            )


class OneCoding(StudyEndpoint):
    @operation("delete_coding")
    def delete(self, slug: str, coding_id: int) -> None:
        """One of your own."""
        get_object_or_404(
            _codings(self.study(slug, Role.CODER)), pk=coding_id, coder__user=self.user
        ).delete()


class Readings(_CodingEndpoint):
    @operation("mark_comment_read", body=Read)
    def post(self, slug: str, body: Read) -> None:
        """Say that you have judged it, so that a code which you did not give counts as a no."""
        self.read(self.study(slug, Role.CODER), body.comment)
