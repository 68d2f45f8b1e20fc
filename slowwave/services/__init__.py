"""The private PostgreSQL and Prefect servers."""
