"""The REST API's endpoints, serializers, paging and errors."""
