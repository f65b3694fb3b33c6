"""What leaves the program: CSV, the workbook, the report and the script."""
