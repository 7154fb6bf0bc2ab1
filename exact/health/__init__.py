"""The `figures` of the health tests of NIST SP 800-90B: the `approved` pair, and the `smallest`."""
