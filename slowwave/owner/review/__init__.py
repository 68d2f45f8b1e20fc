"""The owner's part: deciding on memories, approving proposals, applying plans and undoing runs."""
