"""Mounts every app's API and pages, and the few paths that belong to no app."""

from collections.abc import Iterable

from django.conf import settings
from django.urls import URLPattern, include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerView

from core.discovery import app_modules
from payments.providers import views as callback_views
from portal.views.account import root
from wallets.pay_links import PAY_LINK_PREFIX
from web.pages.site import site
from xradius.error_pages import server_error
from xradius.monitoring import healthz, metrics

BUSIEST_APPS = ["radius", "wallets", "payments", "activations", "cards"]  # paths are tried in order
UNDER_V1 = "submissions"  # every other app's API is under /api/v1


def api_of(apps: Iterable[str]) -> list[URLPattern]:
    modules = app_modules("api", apps)
    return [pattern for module in modules for pattern in getattr(module, "urlpatterns", [])]


app_modules("pages")  # importing a module of pages is what registers them
_api_apps = [app for app in dict.fromkeys(BUSIEST_APPS + settings.OWN_APPS) if app != UNDER_V1]

handler500 = server_error

urlpatterns = [
    path("api/v1/", include(api_of(_api_apps))),
    path("v1/", include(api_of([UNDER_V1]))),
    path("api/schema", SpectacularAPIView.as_view(), name="schema"),
    path("api/docs", SpectacularSwaggerView.as_view(url_name="schema"), name="docs"),
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
    path("", include(callback_views)),  # where M-Pesa and the other providers report payments
    path("", root),
    path("portal/<slug:slug>/", include("portal.urls")),
    path(PAY_LINK_PREFIX.lstrip("/"), include("portal.link_urls")),
    path("admin/", site.urls),
]
