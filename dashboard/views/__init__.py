"""One script for each page, or a folder with a `page.py` and its parts."""
