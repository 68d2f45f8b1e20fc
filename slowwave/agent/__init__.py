"""What an agent does during the day: search its memories, and write new ones."""
