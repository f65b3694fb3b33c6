"""From bytes to a Table, in three steps. ``reading`` calls them in turn, and each has a folder.

1. ``formats.opening.open_file`` gives a RawTable: every cell of the file in a Grid, with no header chosen yet.
   Each format has a module. A text file goes through ``text``, ``dialect`` and ``delimited``.
2. ``layout.locating.find_body`` gives a Body: the column names and the rows of data. It takes off the ``header`` and
   the ``footer``, and checks the rows' ``widths``. It follows ``transpose``, if that was asked for; else ``doubts``
   follows it.
3. ``columns.column_types.type_columns`` gives the frame. It blanks the user's ``missing`` codes, finds the
   ``number_columns``, settles their ``decimals``, and leaves the rest to ``clean_numbers``,
   ``text_columns`` and ``pairs``.

All three work on a ``grid`` of ``cells``, each judged alone, once, by the patterns in ``notations``. A cell has a
*value* (its number, or NaN), a *style* (blank, gap, date, text, or a way to write a number) and *marks* (a bound,
a unit, zeros in front). ``codes`` knows the numbers that stand for "missing". ``description`` says what was assumed.
"""
