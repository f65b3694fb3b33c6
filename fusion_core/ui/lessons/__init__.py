"""The widgets that the lessons share, and the views of the longer lessons."""
