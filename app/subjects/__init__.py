"""The hardware that a command is given: a core, or a user's own module.

Both are a `Subject`, which gives its machines as scenarios, and their figures. So `analyze`,
`audit` and `check` each have one path for both.
"""
