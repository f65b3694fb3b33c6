"""The arithmetic and the toy data behind the lessons."""
