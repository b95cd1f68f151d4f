"""The rate card, submissions and credit purchases."""
