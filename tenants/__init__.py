"""Tenants, their managers, roles and tokens, and the audit log."""
