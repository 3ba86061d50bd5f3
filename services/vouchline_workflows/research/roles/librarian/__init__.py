"""The evidence librarian: says what a dataset is, and where it is from."""
