"""What an operator does to the stored data, as the servers' administrator."""
