"""Keep a hand-written file within what its host loads, by moving passages to a note once the owner approves."""
