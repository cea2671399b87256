"""Spreadsheets and delimited text, read into a grid of cells."""
