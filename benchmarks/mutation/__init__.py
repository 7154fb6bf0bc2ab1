"""The parts of `benchmarks.mutants`. None of them imports fewbits' readers or its analysis.

`subjects` lists the modules and their requirements, and `operators` mutates their text. `tables`
has Icarus or GHDL simulate a mutant from every state, and `judge` reads a verdict from the result.
"""
