"""The routes of testers' pages and of a study's workspace in the admin."""

from django.urls import URLPattern, URLResolver, include, path

from studies import admin_views
from studies.designer import (
    arranging,
    change_views,
    history_views,
    language_views,
    list_views,
    part_views,
    printing,
)
from studies.designer import views as designer
from studies.monitoring import tester_views
from studies.monitoring import views as monitoring
from studies.previews import views as previews
from studies.recruitment import invitation_views, quota_views
from studies.recruitment import views as recruitment
from studies.rights import views as rights
from studies.runtime import views as runtime
from studies.study_templates import views as study_templates
from studies.teams import views as teams

_tester = [
    path("<slug:slug>/", runtime.take_part, name="take-part"),
    path("<slug:slug>/pilot/<slug:pilot_key>/", runtime.take_part, name="pilot"),
    path("<slug:slug>/return/<slug:key>/", rights.come_back, name="come-back"),
    path("<slug:slug>/you/<slug:key>/", rights.your_data, name="your-data"),
    path("<slug:slug>/you/<slug:key>/consent.txt", rights.consent_copy, name="consent-copy"),
    path("<slug:slug>/you/<slug:key>/data.json", rights.data_copy, name="data-copy"),
    path("<slug:slug>/you/<slug:key>/withdraw/", rights.withdraw, name="withdraw"),
    path("<slug:slug>/you/<slug:key>/erase/", rights.erase, name="erase"),
    path("<slug:slug>/opt-out/<str:key>/", rights.opt_out, name="opt-out"),
]

_workspace = [
    path("", designer.design, name="design"),
    path("edit/<path:path>/", part_views.edit_part, name="edit-part"),
    path("add/<path:path>/", part_views.add_part, name="add-part"),
    path("rearrange/<path:path>/", arranging.rearrange, name="rearrange"),
    path("history/", history_views.history, name="history"),
    path("history/restore/", history_views.restore, name="restore"),
    path("compare/", history_views.compare, name="compare"),
    path("changes/", change_views.changes, name="changes"),
    path("changes/harmless/", change_views.judge, name="judge-change"),
    path("protocol/", printing.printable, name="printable"),
    path("protocol/<int:number>/", printing.printable, name="printable-version"),
    path("preview/<slug:key>/", previews.preview, name="preview-step"),
    path("pilot/", previews.pilot, name="pilot-run"),
    path("pilot/enter/", previews.enter_pilot, name="enter-pilot"),
    path("clone/", study_templates.clone, name="clone"),
    path("lists/", list_views.lists, name="uploaded-lists"),
    path("languages/<slug:code>/", language_views.translate, name="translate"),
    path("import/", study_templates.import_draft, name="import-draft"),
    path("draft.yaml", admin_views.export, name="export-draft"),
    path("versions/<int:number>.yaml", admin_views.export, name="export-version"),
    path("publish/", change_views.publish, name="publish"),
    path("quotas/", quota_views.check, name="quota-check"),
    path("quotas/population/", quota_views.from_population, name="population"),
    path("recruit/", recruitment.recruit, name="recruit"),
    path("recruit/targets/", recruitment.change_targets, name="change-targets"),
    path("recruit/invitations/", invitation_views.manage, name="invitations"),
    path("recruit/invitations.csv", invitation_views.download, name="download-invitations"),
    path("recruit/contacts.csv", recruitment.download_contacts, name="download-contacts"),
    path("recruit/payments/", recruitment.check_payments, name="payments"),
    path("recruit/retry/", recruitment.retry_deliveries, name="retry-deliveries"),
    path("status/", recruitment.set_status, name="set-status"),
    path("testers/", tester_views.testers, name="testers"),
    path("testers/release/", tester_views.release_places, name="release-places"),
    path("testers/<slug:public_id>/", tester_views.tester, name="tester"),
    path("testers/<slug:public_id>/remove/", tester_views.remove_tester, name="remove-tester"),
    path("monitor/", monitoring.monitor, name="monitor"),
    path("team/", teams.team, name="team"),
    path("team/change/", teams.change_member, name="change-member"),
    path("team/audit/", teams.audit_log, name="audit"),
]

_admin: list[URLPattern | URLResolver] = [
    path("", admin_views.studies, name="studies"),
    path("new-study/", study_templates.new_study, name="new-study"),
    path("import-study/", study_templates.import_study, name="import-study"),
    path("join/<slug:secret>/", teams.join, name="join-team"),
    path("studies/<slug:slug>/", include(_workspace)),
]

urlpatterns = [path("s/", include(_tester)), path("admin/", include(_admin))]
