from django.urls import path
from django.views.generic import RedirectView

from xradius.console.site import site

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("admin/", site.urls),
]
