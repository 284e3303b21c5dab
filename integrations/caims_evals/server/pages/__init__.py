"""The web app. Its addresses are for people, and are not part of the API."""
