"""Searches for the smallest machine that meets a requirement."""
