"""What every app's API builds on: views, serializers, filters, paging and errors."""
