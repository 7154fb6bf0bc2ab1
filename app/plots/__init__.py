"""Pictures of analyses and runs."""
