"""The pages where subscribers see their plan and pay."""
