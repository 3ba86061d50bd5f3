"""What every reader of users' files needs."""
