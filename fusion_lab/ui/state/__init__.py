"""What the server holds for each visitor, and their background work."""
