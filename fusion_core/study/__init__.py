"""A study: a table, a recipe and the profiles. Running, saving, opening and predicting."""
