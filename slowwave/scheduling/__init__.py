"""When dreams run: the queue, batches, dreams that can be skipped, and Prefect's housekeeping."""
