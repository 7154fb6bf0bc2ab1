"""Searches for the smallest decider that meets a requirement.

Start with `choose`. It asks each `family` of machines for candidates, which a `goal` evaluates.

| Family | Its helpers |
|---|---|
| `streaks`: N equal samples in a row | |
| `buckets`: leaky buckets, for rare events | `fronts`, `depth` |
| `counters`: saturating up/down counters | `axis`, `shapes`, `tune`, `anneal`, `simplify` |
| `holding`: counters without a clamp | `cells` |
| `windows`, `baselines`: the usual machines, for comparison | |

`nearest` finds an easier requirement when none of them succeeds. `settings`, `monitors`, `health`
and `constants` are the searches for programmable cores, monitors, health tests and the parameters
of a user's module.

Effort is counted in machines tried, never in seconds, and all randomness is seeded. So a request
always has the same answer.
"""
