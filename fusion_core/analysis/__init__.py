"""From profiles to answers: the comparison, the verdict, the search and the tables behind each page."""
