"""What spans the apps: reconciliation, statements, import, exports, backups and papers."""
