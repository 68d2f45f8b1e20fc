"""The judge: a small fitted model that scores how likely a statement is to be worth promoting, and picks its
subject."""
