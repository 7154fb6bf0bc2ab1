"""Proofs about exported Verilog. Importing this package registers the proof of each kind."""

from fewbits.verify.proofs import health, host, monitored, programmable, references, streak  # noqa: F401
