"""For tests of faults: a night with every kind of work to do, and what it must come to."""

from support import Agent


def before_the_second_night(folder):
    agent = Agent(folder)
    agent.file.write_text("# Mine\n\nWritten by hand.\n")
    agent.note("2026-03-01.md", "- The kiln cools for 12 hours.\n- Standup is at 09:30.\n- Backups run at 02:00.\n")
    agent.create("The lift is out of order.", expires="2026-03-10")
    agent.run()
    agent.wait(days=1)
    agent.note("2026-03-01.md", "- Standup is at 09:30.\n- Backups run at 02:00.\n")
    agent.note("2026-03-10.md", "- Standup is at 10:15.\n- The backup runs at 02:00\n- Always lock the side gate.\n")
    agent.file.write_text(
        agent.file.read_text().replace("<!-- slowwave:end", "- Spare key is at reception.\n<!-- slowwave:end")
    )
    return agent


def outcome(agent):
    memories = sorted(
        (m.text, m.status, m.reason, m.promoted, m.pinned, m.sightings, m.due_at) for m in agent.memories()
    )
    return agent.file.read_bytes(), memories
