"""Spreadsheets of what a manager may see."""
