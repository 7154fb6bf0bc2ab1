"""Analyzes machines beside a counter that is too long to be part of their chain.

Their form is a `TimedMachine`, which `one_period` simplifies. `timed` has the figures for a timer
that runs freely, and `restarted` for one that samples restart. Both take a whole period in one
step, by repeated squaring. Their deadlines come from `phase_bound` and `restart_bound`. Questions
about paths are asked of the `shortened` machine.

A *phase* is the number of clocks since the period began, and a *tick* is a period's last clock.

Any other clock is *ordinary*. A state is *met* at a phase if some input reaches it at that phase.
"""
