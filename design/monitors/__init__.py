"""Designs a monitor: a predictor that guesses each sample, and a decider that watches its hits.

A source is *p-predictable* if the likeliest symbol in each context comes with chance p. A good
source has a low p, and the monitor raises its alarm on a higher one. Its figures depend on how the
predictor learns, so only those for the good source are exact.

`choose` tries `predictors`, each with a `hit_counter` for its `hit_rates`. `learning` has the
figures of the two together, and `monte_carlo` simulates those that cannot be computed.
"""
