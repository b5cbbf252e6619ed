"""The routes of catalogues and their pictures."""

from django.urls import include, path, re_path

from catalogues import admin_views, views

_admin = [
    path("catalogues/", admin_views.catalogues, name="catalogues"),
    path("catalogues/built-in/", admin_views.add_builtin, name="add-builtin-catalogue"),
    path("catalogue/<slug:name>/", admin_views.catalogue_page, name="catalogue"),
    path("catalogue/<slug:name>/preview/<uuid:upload_id>/", admin_views.preview, name="preview-catalogue"),
]

urlpatterns = [
    re_path(r"^pictures/(?P<name>[0-9a-f]{32}\.jpg)$", views.picture, name="picture"),
    path("admin/", include(_admin)),
]
