"""The HTML pages, plots, galleries and tables."""
