"""Text and workbooks to cells."""
