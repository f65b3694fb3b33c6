"""Controls, charts, tables and text, shown the same way on every page."""
