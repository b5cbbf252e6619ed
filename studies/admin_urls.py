from django.urls import include, path

from studies import admin_views as views
from studies.designer import language_views, list_views
from studies.designer import views as designer
from studies.quality import views as quality
from studies.recruiting import invitation_views, quota_views
from studies.recruiting import views as recruiting

_workspace = [
    path("", designer.design, name="design"),
    path("edit/<path:path>/", designer.edit_part, name="edit-part"),
    path("add/<path:path>/", designer.add_part, name="add-part"),
    path("rearrange/<path:path>/", designer.rearrange, name="rearrange"),
    path("lists/", list_views.lists, name="uploaded-lists"),
    path("languages/<slug:code>/", language_views.translate, name="translate"),
    path("import/", views.import_draft, name="import-draft"),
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
    path("monitor/", views.monitor, name="monitor"),
    path("team/", views.team, name="team"),
    path("team/change/", views.change_member, name="change-member"),
]

urlpatterns = [
    path("", views.studies, name="studies"),
    path("new-study/", views.new_study, name="new-study"),
    path("import-study/", views.import_study, name="import-study"),
    path("studies/<slug:slug>/", include(_workspace)),
]
