"""The judge: a small fitted model that scores whether a statement is worth promoting, and picks its subject."""
