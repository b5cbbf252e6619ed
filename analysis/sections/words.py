"""The sections on what testers said: quotes beside the findings, themes, and every comment."""

from collections.abc import Iterator
from itertools import groupby

from django.utils.text import slugify

from analysis.charts import canvas
from analysis.data.design import Layout
from analysis.document import model
from analysis.document.model import (
    Block,
    Bullets,
    Inline,
    Paragraph,
    Run,
    Section,
    Text,
    caution,
    link,
    quiet,
    tagged,
)
from analysis.document.phrases import counted
from analysis.qualitative.remarks import Quote
from analysis.results.joint_display import JointDisplay, ThemeFigures
from analysis.results.quotes import OutcomeQuotes
from analysis.results.result_types import Comments, Outcome
from analysis.sections import comment_tables, findings, suggested_themes, unfinished_coding

_MOST_IN_THE_OPENING = 3
_RULE_FOR_FINDINGS = (
    "The rule: for a finding, two quotes come from testers whose own numbers go with it, and one from a "
    "tester whose numbers go against it. With no finding, one comes from above the middle and one from "
    "below, if they share a word with the outcome’s questions. Starred comments come first, then those that "
    "share most such words, then the most extreme numbers. A quote may be about something else."
)
_RULE_FOR_MISFITS = (
    "The rule: a tester raised a theme that goes with high or low scores, yet scored in the opposite "
    "quarter. A theme goes with a score if its testers differ clearly from the rest. One that a coder marked "
    "as praise or a complaint is held against the first construct (or else question), with higher taken as "
    "better."
)


def _raised_by(theme: ThemeFigures) -> str:
    notes = f", {theme.only_in_notes} only in a researcher’s note" if theme.only_in_notes else ""
    return ("at least " if theme.undecided else "") + counted(theme.people, "tester") + notes


def commonest_themes(layout: Layout, display: JointDisplay | None) -> Iterator[Section]:
    """Yield a short section for the first page, if there are themes."""
    if display is None or not display.themes:
        return
    first, separation = display.themes[0], display.suggestions and display.suggestions.separation
    themes = display.themes_of(first.is_machine_made)[:_MOST_IN_THE_OPENING]
    names = "; ".join(f"“{theme.name}” ({_raised_by(theme)})" for theme in themes)
    text = (
        f"The commonest {comment_tables.origin(first)} {'themes are' if themes[1:] else 'theme is'} {names}."
    )
    if any(theme.undecided for theme in display.themes):
        text = (
            f"The coding is not finished. Coders have so far found {names}. "
            "A theme gets its shares and tests once every comment is judged for it."
        )
    if first.is_machine_made and separation and separation.is_weak:
        text += " Their structure is weak."
    leads: list[Text] = [
        f"“{theme.name}” ({comment_tables.origin(theme)}, exploratory): {sentence}"
        for theme in display.themes
        for sentence in comment_tables.condition_links(layout, theme)
    ]
    yield Section(
        link("What testers said", "words"), [Paragraph(text), Bullets(leads[:_MOST_IN_THE_OPENING])]
    )


def what_testers_said(
    layout: Layout, display: JointDisplay, outcomes: list[Outcome], testers: int
) -> Iterator[Block]:
    yield Paragraph(
        f"{display.writers} of {counted(testers, 'tester')} wrote {counted(display.comments, 'comment')}. "
        "Each quote names its answer. "
        "E-mail addresses, phone numbers, panel ids and completion codes are masked; names are not."
    )
    by_name, titles = {each.name: each for each in outcomes}, {each.name: each.title for each in outcomes}
    if display.findings:
        sections = [_beside_finding(layout, by_name[each.outcome], each) for each in display.findings]
        yield Section("Beside the findings", [quiet(_RULE_FOR_FINDINGS), *sections])
    if display.coding.coders:
        themes = _themes(layout, display.themes_of(is_machine_made=False), titles)
        yield Section("Themes that researchers coded", [*_coding_effort(display), *themes])
    if display.suggestions:
        blocks: list[Block] = [*suggested_themes.summary(**vars(display.suggestions))]
        if suggested := display.themes_of(is_machine_made=True):
            note = quiet(
                "No person has checked these groups, and they are nobody’s coding. "
                "Quotes are the starred ones, then the most typical."
            )
            blocks += [note, *_themes(layout, suggested, titles)]
        yield Section(tagged("Suggested themes", "machine-made"), blocks)
    if display.misfits or any(theme.versus for theme in display.themes):
        misfits = _quotes(layout, display.misfits) or [Paragraph("Nobody meets this rule.")]
        yield Section("Where words and numbers disagree", [quiet(_RULE_FOR_MISFITS), *misfits])
    if display.starred:
        yield Section("Starred by researchers", _quotes(layout, display.starred))


def _quotes(layout: Layout, quotes: list[Quote], lead: str = "") -> list[Block]:
    blocks: list[Block] = []
    for quote in quotes:
        source: list[Inline] = [link(quote.comment, slugify(quote.comment))]
        if quote.is_note:
            source = [f"A researcher’s note, {quote.comment}"]
        if quote.levels:
            source.append(f", {comment_tables.condition_name(layout, quote.levels)}")
        blocks.append(model.Quote(quote.text, [*source, f". {quote.why}"], lead))
    return blocks


def _beside_finding(layout: Layout, outcome: Outcome, chosen: OutcomeQuotes) -> Section:
    effects = [effect for effect in outcome.comparison.effects if effect.factors == [chosen.factor]]
    claims = (
        [findings.main_effect(layout, outcome, effects[0])] if effects else findings.primary(layout, outcome)
    )
    quotes = _quotes(layout, chosen.quotes) + _quotes(layout, chosen.dissent, "Dissent:")
    if chosen.factor and not chosen.dissent:
        quotes.append(quiet("No tester whose numbers go against this has a comment left to quote."))
    return Section(outcome.title, [model.Columns(findings.blocks(claims), quotes)])


def _coding_effort(display: JointDisplay) -> Iterator[Block]:
    coding = display.coding
    accepted = f"On {coding.accepted}, a coder accepted a machine’s suggestion. " if coding.accepted else ""
    yield Paragraph(
        f"{counted(coding.coders, 'coder')} went through {coding.read} of {coding.comments} comments and "
        "notes. A code counts as it was settled, or else if most of the coders who judged it gave it. "
        "Whoever finished a comment before a code existed has no vote on that code. "
        f"{accepted}Quotes are the starred ones, then those of middling length."
    )
    if any(theme.undecided for theme in display.themes):
        yield unfinished_coding.notice()
    if count := coding.open_disagreements:
        subject = "1 disagreement is" if count == 1 else f"{count} disagreements are"
        yield caution(f"{subject} not settled. The majority decides, and a tie stays undecided.")
    table = comment_tables.agreement(coding.agreement)
    yield table if table.rows else quiet("No comment was coded twice, so agreement is not known.")


def _themes(layout: Layout, themes: list[ThemeFigures], titles: dict[str, str]) -> Iterator[Block]:
    if tables := comment_tables.of_themes(layout, themes, titles):
        yield from tables
        scores = (
            "Scores are means, times geometric means; "
            "* marks a corrected p under .05, with five testers or more on each side. "
        )
        yield quiet(
            "Each tester counts once in a condition, among those who were asked for a comment in it. "
            f"{scores if any(theme.versus for theme in themes) else ''}These comparisons are exploratory. "
            "Holm’s correction covers all themes, once for conditions and once for outcomes. "
            "Those who raised a theme may differ from the rest in their condition too."
        )
    for theme in themes:
        title = [*tagged(theme.name, comment_tables.origin(theme)), " ", Run(_raised_by(theme), "quiet")]
        links = Paragraph(comment_tables.links(layout, theme, titles))
        yield Section(title, [quiet(_definition(theme)), links, *_quotes(layout, theme.quotes)])


def _definition(theme: ThemeFigures) -> str:
    """Return a suggested theme's words, or the definitions of a coded one's codes."""
    if theme.about in ("", theme.name) and not theme.codes:
        return ""
    codes = (
        f"{code.name} ({code.people})" + (f": {code.about}" if code.about else "") for code in theme.codes
    )
    return ("Words: " if theme.is_machine_made else "") + theme.about + " · ".join(codes)


def every_comment(layout: Layout, comments: list[Comments]) -> Iterator[Section]:
    """Yield a section for each text question, with its comments by condition."""
    for measure, groups in groupby(comments, lambda group: group.measure):
        title = tagged(measure.title, measure.step) if measure.step else measure.title
        yield Section(title, [_comments_in_condition(layout, group) for group in groups])


def _comments_in_condition(layout: Layout, group: Comments) -> Section:
    quotes = [
        model.Quote(text, key, anchor=slugify(key))
        for key, (_, text) in zip(group.keys, group.texts, strict=True)
    ]
    counts = Run(f"{len(quotes)} written, {group.asked} asked", "quiet")
    colour = canvas.colour(layout, group.levels)
    return Section([layout.label(group.levels), " ", counts], [model.QuoteList(quotes)], colour=colour)
