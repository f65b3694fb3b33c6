"""Evidence about a table's columns and rows: which is the outcome, which names the patient, and what may leak."""
