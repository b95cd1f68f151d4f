"""The outbox, and its deliveries to webhook endpoints."""
