from django.urls import include, path

from studies import admin_views as views
from studies.designer import views as designer

_workspace = [
    path("", designer.design, name="design"),
    path("edit/<path:path>/", designer.edit_part, name="edit-part"),
    path("add/<path:path>/", designer.add_part, name="add-part"),
    path("rearrange/<path:path>/", designer.rearrange, name="rearrange"),
    path("import/", views.import_draft, name="import-draft"),
    path("draft.yaml", views.export, name="export-draft"),
    path("versions/<int:number>.yaml", views.export, name="export-version"),
    path("publish/", views.publish, name="publish"),
    path("recruit/", views.recruit, name="recruit"),
    path("status/", views.set_status, name="set-status"),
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
