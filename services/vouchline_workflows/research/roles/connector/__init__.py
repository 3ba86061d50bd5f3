"""The data connector: takes files in or fetches them, and says what it got."""
