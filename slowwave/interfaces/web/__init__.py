"""The HTTP server: the API for applications, and the page where the owner reviews."""
