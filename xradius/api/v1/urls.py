from xradius.api.v1 import credits, rates, submissions

urlpatterns = [*submissions.urlpatterns, *credits.urlpatterns, *rates.urlpatterns]
