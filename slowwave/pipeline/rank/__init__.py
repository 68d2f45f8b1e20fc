"""What a memory is worth, and which memories earn their room."""
