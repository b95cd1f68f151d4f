"""Who may sign in to the admin UI, and how they prove who they are."""
