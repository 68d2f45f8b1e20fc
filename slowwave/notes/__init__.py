"""From the bytes of a Markdown note to statements that read correctly alone."""
