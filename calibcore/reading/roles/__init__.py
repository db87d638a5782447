"""From a table to its roles: which columns hold the scores and outcomes, and what they mean.

1. `profile` describes each column once, from a sample of rows.
2. `scores` and `class_columns` propose scores, and `candidates` proposes outcomes. Values decide
   what is proposed. A name only gives it a rank, its `Trust`.
3. `lone_score` and `per_class` make a `Pairing` of scores and an outcome, with its `evidence`.
4. `outcome_choice` accepts an outcome only if it alone stands, and `model_choice` does the same for
   scores. Otherwise they ask. With no answer to offer, `missing` says what the table lacks.
5. `table` gives each column that was decided its role and its reason.

`inference` runs these steps, and `signals` adds the scores that were derived from other columns.
"""
