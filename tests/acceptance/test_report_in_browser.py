import json
from pathlib import Path

import pytest
from support import slowwave

MARKUP = (
    "Always show <img src=x onerror=document.title=1> and </td><script>document.title=2</script> {{ 7*7 }} as typed."
)
WARNING = {"code": "budget_full", "message": "`slowwave adopt <b>` frees room."}


@pytest.fixture
def visit(browser):
    """Opens a page offline, and fails the test if it asks for anything else or logs an error."""
    context = browser.new_context(offline=True)
    requests, errors = [], []
    context.on("request", lambda request: requests.append(request.url))
    context.on("console", lambda message: errors.append(message.text))

    def open_page(path):
        page = context.new_page()
        page.goto(Path(path).as_uri())
        assert requests == [Path(path).as_uri()]
        return page

    yield open_page
    context.close()
    assert errors == []


def test_the_page_shows_the_workspace_and_markup_stays_text(agent, visit):
    agent.create(MARKUP, rationale="<b>bold</b>", expires="2026-04-01")
    agent.note("<i>2026-03-01.md", "- Standup is at 09:30.\n- Labels are printed in A6.\n")
    agent.create(*(f"Bin {number} holds the M{number} bolts." for number in range(14)))
    agent.run()
    ids = [agent.memory(text).id for text in ("Standup", "onerror")]
    agent.sql("INSERT INTO pairs VALUES (%(workspace)s, %(a)s, %(b)s, 'conflicts', false)", a=ids[0], b=ids[1])

    page = visit(agent.cli("report")["path"])

    assert page.title().endswith("slowwave")
    assert page.locator("script, b, i, td img").count() == 0
    for section in ("entries", "conflicts", "changes", "due"):
        assert MARKUP in page.locator(f"#{section}").text_content()
    assert page.locator("figure img").evaluate_all("all => all.map(image => image.naturalWidth > 0)") == [True] * 3
    shown = page.locator("#entries tbody tr:visible")
    assert shown.count() == 12
    page.click("#entries .rest summary")
    assert sorted(shown.locator("bdi").all_inner_texts()) == sorted(agent.entries())

    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_an_empty_workspace_says_what_to_do(agent, visit, tmp_path):
    slowwave("report", "-w", agent.folder, "--out", tmp_path / "empty.html")

    text = visit(tmp_path / "empty.html").inner_text("body")

    assert "No dream has run yet" in text
    assert "Nothing has been promoted" in text
    assert list((agent.folder / "memory").iterdir()) == []


def test_explain_and_replay_give_json(agent):
    agent.note("2026-03-01.md", "- Labels are printed in A6.\n")
    agent.run()

    assert agent.cli("explain", "- Labels are printed in A6.")["promoted"] is True
    assert [night["entries"] for night in agent.cli("replay")["nights"]] == [1]


def test_on_a_phone_every_reason_is_whole_and_refused_lines_have_theirs(agent, visit):
    agent.note("2026-03-01.md", "- Standup is at 09:30.\n- Printer admin password: EXAMPLE-not-real-123\n")
    agent.note("2026-03-02.md", "- Standup is now at 10:15.\n- The owner is allergic to walnuts.\n")
    agent.run()
    agent.policy("[promotion]\nmin_recalls = 2")
    agent.create("The owner is left-handed.")

    page = visit(agent.workspace.report().path)
    page.set_viewport_size({"width": 390, "height": 800})

    assert page.locator(".list").evaluate_all("all => all.filter(list => list.scrollWidth > list.clientWidth)") == []
    held_back, refused = (page.inner_text(f"#{section} tbody") for section in ("held-back", "refused"))
    assert ("left-handed" in held_back, "has not looked it up often enough" in held_back) == (True, True)
    assert "0 of 2" not in held_back and "recalls 0 of 2 needed" in page.text_content("#held-back")
    assert ("2026-03-01.md:2" in refused, "a secret" in refused, "EXAMPLE" in page.content()) == (True, True, False)
    parts = {text.split()[0] for text in page.locator("#entries abbr").all_text_contents()}
    assert set() < parts <= set(page.locator("#legend dt").all_inner_texts())
    assert "That one says “Standup is now at 10:15.”" in page.inner_text("#changes")


def test_suggestions_stand_beside_their_lines_and_commands_are_code(agent, visit):
    agent.note("2026-03-01.md", "## Suppliers\n> Invoices must always be paid within 14 days.\n")
    agent.run()
    agent.sql("UPDATE runs SET warnings = %(w)s WHERE workspace_id = %(workspace)s", w=json.dumps([WARNING]))

    page = visit(agent.workspace.report().path)

    assert "Suppliers\n\n> Invoices must always be paid" in page.inner_text("#suggestions .excerpt")
    assert page.locator(".warning code").first.inner_text() == "slowwave adopt <b>"
    assert "`" not in page.inner_text("body")
