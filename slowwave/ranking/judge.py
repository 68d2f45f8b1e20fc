"""How likely a text is to be a lasting fact."""

from slowwave.ranking.candidate import Candidate

MIN_DURABILITY = 0.5


def durability(candidate: Candidate) -> float:
    if "open_task" in candidate.cues or candidate.text.endswith(("?", "？", ":")):
        return 0.1
    return 0.9 / (1 + candidate.template_notes / 3)
