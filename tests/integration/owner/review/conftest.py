"""A workspace whose file is full, once of the judge's lines and once of the editor's entries in sections."""

import pytest
from editing import edit, write

RULES = [
    "Never deploy on a Friday.",
    "Always run the linter before tagging a release.",
    "Invoices must be paid within 14 days.",
    "Marta is allergic to peanuts.",
    "The kiln must always cool for 12 hours before it is opened.",
    "Never fire stoneware above 1280 degrees.",
    "Refunds over 50 euros always need the owner's approval.",
    "Never water the orchids more than once a week.",
    "Dana prefers short replies without emoji.",
    "Always lock the bicycle shed at night.",
]


@pytest.fixture(params=["judge", "editor"])
def full(agent, request):
    """About half of the rules fit. `full.learn(*texts)` notes more, and dreams."""

    def learn(*texts):
        agent.wait(days=1)
        agent.note(f"{agent.now:%Y-%m-%d}.md", "".join(f"- {text}\n" for text in texts))
        if request.param == "editor":
            edit(agent.workspace, *(write(text, text, section=("Work", "Home")[len(text) % 2]) for text in texts))
        return agent.run()

    def id_of(text):
        return max((m for m in agent.memories() if m.text == text), key=lambda memory: bool(memory.section)).id

    agent.policy("[promotion]\nbudget_chars = 339")
    agent.learn, agent.id_of, agent.budget = learn, id_of, 339
    learn(*RULES)
    agent.waiting = [text for text in RULES if text not in agent.entries()]
    assert len(agent.entries()) >= 4 and len(agent.waiting) >= 3
    assert ("## Work" in agent.file.read_text()) == (request.param == "editor")
    return agent
