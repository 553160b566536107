"""What comparing asks of each library of tables. None is imported here: a value of theirs implies that it is loaded."""
