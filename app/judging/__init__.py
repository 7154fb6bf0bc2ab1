"""From a subject to its results.

`analyzing` gives an `analysis`, and `judge` a `verdict` on a requirement. `constants` searches for
values that pass, `settings` judges each setting of a programmable core, and `witness` writes the
inputs that show a module's faults.
"""
