"""The documents, requests and answers of this workflow."""
