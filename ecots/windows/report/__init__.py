"""The results of the searches, with their wording and charts."""
