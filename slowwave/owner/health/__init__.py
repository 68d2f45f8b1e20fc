"""Whether upkeep is working, judged by its outcomes."""
