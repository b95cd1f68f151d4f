"""Everything under a pay link. The token is checked by the views, which answer any other alike."""

from django.urls import path

from portal.views import pay_link

app_name = "pay_link"

urlpatterns = [
    path("<str:token>", pay_link.PayLink.as_view(), name="home"),
    path("<str:token>/", pay_link.PayLink.as_view()),
    path("<str:token>/language", pay_link.LinkLanguage.as_view(), name="language"),
    path("<str:token>/checkouts/<slug:key>", pay_link.LinkCheckout.as_view(), name="checkout"),
]
