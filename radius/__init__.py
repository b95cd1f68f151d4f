"""Who may connect, and what they used."""
