"""Keys by which memories that may restate or correct each other find each other."""

from slowwave.text import terms


def pair_keys(text: str) -> list[str]:
    return sorted(term for term in terms(text) if len(term) > 3 or not term.isascii())[:16]
