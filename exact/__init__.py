"""Says exactly what a machine does under a source: how often it is wrong, and how soon it is right.

A `Machine` and a source make a Markov chain, which `elimination` solves without subtracting.
`figures` takes the worst source in each case's `ranges`. `structure`, `glitch`, `bounce` and
`witnesses` ask what any input can do, whatever its odds. `timers` does all this beside a counter
that is too long to be part of the chain.
"""
