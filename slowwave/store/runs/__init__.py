"""The stored record of runs, and of the pages (batches of work) in each."""
