"""The report: one HTML file for each publication, which works offline."""
