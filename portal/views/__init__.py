"""The pages of the portal. Each reads a query, calls a service and renders a template."""
