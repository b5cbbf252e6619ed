from django.urls import include, path

from analysis.coding import codebook_views, note_views, review_views, workbench

_tab = [
    path("", workbench.workbench, name="code"),
    path("comments/<int:comment_id>/", workbench.change, name="code-comment"),
    path("codebook/", codebook_views.codes, name="codebook"),
    path("codebook/<int:code_id>/", codebook_views.one_code, name="one-code"),
    path("table/", codebook_views.codings, name="codings"),
    path("agreement/", review_views.disagreements, name="agreement"),
    path("suggested/", review_views.suggested, name="suggested-themes"),
    path("suggested/<int:search_id>/<int:number>/", review_views.accept, name="accept-theme"),
    path("notes/<str:public_id>/", note_views.notes, name="notes"),
]
urlpatterns = [path("studies/<slug:slug>/code/", include(_tab))]
