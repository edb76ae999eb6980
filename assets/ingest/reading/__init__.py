"""Reading one file: from bytes to cells, from cells to named columns, from text to values."""
