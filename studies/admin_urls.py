from django.urls import include, path

from studies import admin_views as views
from studies.designer import arranging, history_views, language_views, list_views, part_views, printing
from studies.designer import views as designer
from studies.monitoring import views as monitoring
from studies.previews import views as trying
from studies.quality import views as quality
from studies.recruitment import invitation_views, quota_views
from studies.recruitment import views as recruiting
from studies.study_templates import views as starting
from studies.teams import views as teams

_workspace = [
    path("", designer.design, name="design"),
    path("edit/<path:path>/", part_views.edit_part, name="edit-part"),
    path("add/<path:path>/", part_views.add_part, name="add-part"),
    path("rearrange/<path:path>/", arranging.rearrange, name="rearrange"),
    path("history/", history_views.history, name="history"),
    path("history/restore/", history_views.restore, name="restore"),
    path("compare/", history_views.compare, name="compare"),
    path("protocol/", printing.printable, name="printable"),
    path("protocol/<int:number>/", printing.printable, name="printable-version"),
    path("preview/<slug:key>/", trying.preview, name="preview-step"),
    path("pilot/", trying.pilot, name="pilot-run"),
    path("pilot/enter/", trying.enter_pilot, name="enter-pilot"),
    path("clone/", starting.clone, name="clone"),
    path("lists/", list_views.lists, name="uploaded-lists"),
    path("languages/<slug:code>/", language_views.translate, name="translate"),
    path("import/", starting.import_draft, name="import-draft"),
    path("draft.yaml", views.export, name="export-draft"),
    path("versions/<int:number>.yaml", views.export, name="export-version"),
    path("publish/", views.publish, name="publish"),
    path("quotas/", quota_views.check, name="quota-check"),
    path("quotas/population/", quota_views.from_population, name="population"),
    path("recruit/", recruiting.recruit, name="recruit"),
    path("recruit/targets/", recruiting.change_targets, name="change-targets"),
    path("recruit/invitations/", invitation_views.manage, name="invitations"),
    path("recruit/invitations.csv", invitation_views.download, name="download-invitations"),
    path("recruit/contacts.csv", recruiting.download_contacts, name="download-contacts"),
    path("recruit/payments/", recruiting.check_payments, name="payments"),
    path("recruit/retry/", recruiting.retry_deliveries, name="retry-deliveries"),
    path("status/", recruiting.set_status, name="set-status"),
    path("testers/", quality.testers, name="testers"),
    path("testers/release/", quality.release_places, name="release-places"),
    path("testers/<slug:public_id>/", quality.tester, name="tester"),
    path("testers/<slug:public_id>/remove/", quality.remove_tester, name="remove-tester"),
    path("monitor/", monitoring.monitor, name="monitor"),
    path("team/", teams.team, name="team"),
    path("team/change/", teams.change_member, name="change-member"),
    path("team/audit/", teams.audit_log, name="audit"),
]

urlpatterns = [
    path("", views.studies, name="studies"),
    path("new-study/", starting.new_study, name="new-study"),
    path("import-study/", starting.import_study, name="import-study"),
    path("join/<slug:secret>/", teams.join, name="join-team"),
    path("studies/<slug:slug>/", include(_workspace)),
]
