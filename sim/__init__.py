"""Drives hardware with arrays, cycle by cycle, and compares it with the model."""
