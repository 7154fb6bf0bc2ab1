"""What `design` and `audit` give: a designed core with all that is shown of it, or a refusal."""
