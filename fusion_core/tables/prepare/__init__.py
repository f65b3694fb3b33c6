"""The user's choices, applied to a Table to make a Dataset."""
