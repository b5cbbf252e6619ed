from django.urls import path

from studies.rights import views as rights
from studies.runtime import views

urlpatterns = [
    path("<slug:slug>/", views.take_part, name="take-part"),
    path("<slug:slug>/pilot/<slug:pilot_key>/", views.take_part, name="pilot"),
    path("<slug:slug>/return/<slug:key>/", rights.come_back, name="come-back"),
    path("<slug:slug>/you/<slug:key>/", rights.your_data, name="your-data"),
    path("<slug:slug>/you/<slug:key>/consent.txt", rights.consent_copy, name="consent-copy"),
    path("<slug:slug>/you/<slug:key>/data.json", rights.data_copy, name="data-copy"),
    path("<slug:slug>/you/<slug:key>/withdraw/", rights.withdraw, name="withdraw"),
    path("<slug:slug>/you/<slug:key>/erase/", rights.erase, name="erase"),
    path("<slug:slug>/opt-out/<str:key>/", rights.opt_out, name="opt-out"),
]
