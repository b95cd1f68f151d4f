"""What every app shares. No tables live here."""
