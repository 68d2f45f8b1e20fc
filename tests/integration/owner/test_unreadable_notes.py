from support import codes


def test_status_warns_of_a_note_that_cannot_be_read_until_it_can(agent):
    note = agent.note("2026-03-01.md", "- Le café ouvre à huit heures.\n".encode("latin-1"))
    agent.run()
    assert codes(agent.workspace.status()) == {"note_skipped"}

    note.write_text("- The kiln cools for ten hours.\n")
    assert codes(agent.workspace.status()) == set()
