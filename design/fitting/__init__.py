"""Searches for the source that a capture came from. `docs/methods.md` has the method."""
