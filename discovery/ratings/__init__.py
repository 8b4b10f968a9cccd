"""Reading any table of ratings and scoring it without a study.

`shapes/` finds what each column holds. `cells` takes the answers out, `categories`, `dimensions`
and `identities` check them, `targets` splits them by target, and `scoring` runs these steps.
Where the shape is unclear, `doubts` tries each reading and asks.
"""
