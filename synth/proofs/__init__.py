"""Proofs about exported Verilog."""
