"""The sentences, headings and result tables that pages, commands and exports share."""
