"""One `slowwave serve` and one browser. Each test has a workspace of its own, and signs in with its token."""

import uuid
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import httpx
import pytest
from playwright.sync_api import expect
from serving import serving

from slowwave import Workspace
from slowwave.store import sign_ins, tokens, workspaces
from slowwave.store.access import open_database

MARKUP = (
    "Always show <img src=x onerror=document.title=1> and </p><script>document.title=2</script> {{ 7*7 }} as typed."
)
NOTE = """# Workshop
## Kiln
- The kiln must always cool for 12 hours before it is opened.
- Kiln controller password: EXAMPLE-not-real-123
- Never fire stoneware above 1280 degrees.
## Suppliers
> Always order porcelain from Brennan in sacks of 25 kilos.

> Invoices must always be paid within 14 days.

> Never ship glazed pots without double boxing.
"""


@pytest.fixture(scope="module")
def server(module_environment):
    expect.set_options(timeout=40_000)
    with serving() as url:
        yield url


@pytest.fixture
def page(browser, server):
    """Fails the test if a script fails, the content security policy is broken, or anything comes from outside."""
    context, faults = browser.new_context(base_url=server), []
    context.set_default_timeout(60_000)
    context.on("request", lambda request: request.url.startswith(server) or faults.append(request.url))
    context.on("console", lambda message: "status of 4" in message.text or faults.append(message.text))
    context.on("weberror", lambda error: faults.append(error.error))
    yield context.new_page()
    context.close()
    assert faults == []


@pytest.fixture
def owner(agent):
    """An agent whose workspace has an awkward name."""
    workspace = Workspace.add(f"<i>{uuid.uuid4().hex[:8]} ü%?#", agent.folder)
    agent.name, agent.token = workspace.info().name, workspace.create_token()
    agent.address = f"/w/{quote(agent.name, safe='')}"
    agent.note("2026-03-01.md", NOTE)
    yield agent
    with open_database() as connection:
        workspaces.remove(connection, workspaces.find(connection, agent.name))


def sign_in(page, owner):
    page.goto("/")
    page.get_by_label("Token").fill(owner.token.token)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(owner.name)


def item(page, words):
    return page.locator(".item").filter(has=page.locator(".words", has_text=words))


def press(page, key, said):
    page.keyboard.press(key)
    expect(page.locator("#outcome")).to_contain_text(said)


def test_the_owner_decides_by_keyboard_and_the_file_follows(page, owner):
    owner.create(MARKUP)
    owner.run()
    sign_in(page, owner)
    assert page.locator("main h2").all_inner_texts() == ["MEMORY.md", "Changes", "Suggestions", "Nights"]
    assert MARKUP in page.inner_text("#block") and page.locator("body :is(script, img, i)").count() == 0
    assert "memory/2026-03-01.md › Workshop › Kiln" in item(page, "must always cool").inner_text()
    assert "EXAMPLE" not in page.content()
    page.locator("#block summary", has_text="stoneware").click()
    opened = page.locator("#block details[open]").inner_text()
    assert "A standing rule, noted on 1 March 2026." in opened and "memory/2026-03-01.md › Workshop › Kiln" in opened

    first, second, third = page.locator("#suggestions .words").all_inner_texts()
    page.locator("#suggestions .item").first.focus()
    press(page, "k", "Kept 1 memory")
    assert first in owner.entries() and first in page.inner_text("#block .new")
    assert page.inner_text("#budget") == f"{len(owner.file.read_text())} of 10,000 characters"
    press(page, "n", "Similar lines are judged lower")
    assert ("rejected", second) in [(lesson.kind, lesson.text) for lesson in owner.workspace.lessons()]
    press(page, "u", "Restored")
    assert page.locator("#suggestions .words").all_inner_texts() == [second, third]

    for key in ("ArrowDown", "r"):
        page.keyboard.press(key)
    page.locator("textarea:focus").fill("The shop's password is EXAMPLE-not-real-456")
    press(page, "Enter", "seems to hold a secret")
    page.locator("textarea:focus").fill("Pots are shipped on Tuesdays.")
    press(page, "Enter", "Reworded")
    assert "Pots are shipped on Tuesdays." in owner.entries() and owner.memory("Tuesdays").pinned

    page.locator("#changes .item").first.focus()
    for key in ("x", "ArrowDown", "x"):
        page.keyboard.press(key)
    dropped = page.locator(".item:has(:checked) .words bdi").all_inner_texts()
    press(page, "d", "Dropped 2 memories")
    assert len(owner.entries()) == 3 and not set(dropped) & set(owner.entries())

    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate(background) != light and page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_links_code_works_once_for_a_while_and_opens_no_api(server):
    with open_database() as connection, httpx.Client(base_url=server, timeout=120, trust_env=False) as client:
        old = sign_ins.create_link(connection, server).partition("#")[2]
        connection.execute("UPDATE tokens SET expires_at = expires_at - interval '15 minutes' WHERE label ~ 'link'")
        assert client.post("/sign-in", data={"token": old}).status_code == 401
        code = sign_ins.create_link(connection, server).partition("#")[2]
        assert client.get("/v1/workspaces", headers={"Authorization": f"Bearer {code}"}).status_code == 401
        assert [client.post("/sign-in", data={"token": code}).status_code for _ in range(2)] == [303, 401]


@pytest.mark.slow  # The operator's list examines every other test's workspace.
def test_a_link_signs_the_operator_in_once(page, server, owner):
    with open_database() as connection:
        link = sign_ins.create_link(connection, server)
    code = link.partition("#")[2]

    page.goto(link)
    expect(page.get_by_role("link", name="Runs in Prefect")).to_be_visible()
    assert code not in page.url and page.evaluate("document.cookie") == ""
    page.goto(owner.address)
    assert "No dream has run yet" in page.inner_text("main") and "No entries yet" in page.inner_text("#file")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
    page.goto(link)
    expect(page.locator("#refusal")).to_contain_text("A link works once")


def test_a_session_reaches_what_its_token_does_and_only_by_its_own_forms(server, owner):
    (id,) = owner.create("The van is serviced in May.")
    with httpx.Client(base_url=server, timeout=120, trust_env=False) as client:
        routes = [(m, p) for m in ("GET", "POST") for p in ("", "/search", "/why", "/lessons", "/forget?id=a")]
        pin = {"do": "pin", "id": id}

        def statuses(address):
            return {client.request(method, address + path, data=pin).status_code for method, path in routes}

        assert statuses(owner.address) == {401}
        elsewhere = [{"Origin": "http://example.org"}, {"Sec-Fetch-Site": "same-site"}]
        for headers in elsewhere:
            assert client.post("/sign-in", data={"token": owner.token.token}, headers=headers).status_code == 403
        reply = client.post("/sign-in", data={"token": owner.token.token}, follow_redirects=True)
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
        (secret,) = client.cookies.values()
        assert client.get("/v1/workspaces", headers={"Authorization": f"Bearer {secret}"}).status_code == 401

        assert client.post(owner.address, data=pin).status_code == 403
        pin["csrf"] = reply.text.partition('name="csrf" value="')[2].partition('"')[0]
        assert {client.post(owner.address, data=pin, headers=headers).status_code for headers in elsewhere} == {403}
        assert not owner.memory(id).pinned
        assert client.post(owner.address, data=pin).status_code == 200 and owner.memory(id).pinned

        other = Workspace.add(uuid.uuid4().hex).info().name
        assert statuses(f"/w/{other}") == statuses("/w/nobody") == {404}
        assert client.get(f"/w/{other}").text.replace(other, "nobody") == client.get("/w/nobody").text
        assert {client.get(path).status_code for path in ("/workspaces", "/runs")} == {403}
        with open_database() as connection:
            workspaces.remove(connection, workspaces.find(connection, other))
            tokens.revoke(connection, owner.token.id)
        assert statuses(owner.address) == {401}


def test_keys_that_are_pressed_during_a_save_all_count_and_stay_in_their_list(page, owner):
    owner.run()
    sign_in(page, owner)
    first, second, third = page.locator("#suggestions .words").all_inner_texts()
    entries, held = owner.entries(), []
    page.route("**/w/*", lambda route: held.append(route), times=1)
    page.locator("#suggestions .item").first.focus()
    page.keyboard.press("ArrowUp")
    page.keyboard.type("kdur And insure them.")
    expect(page.locator(".saving")).to_have_count(2)
    held.pop().continue_()
    expect(page.locator("#outcome")).to_contain_text("Restored")
    assert page.locator("textarea:focus").input_value() == f"{third} And insure them."
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowDown")
    page.keyboard.type("dddd")
    expect(page.locator("#suggestions .item")).to_have_count(0)
    page.keyboard.press("ArrowUp")
    page.keyboard.press("d")
    expect(page.locator("body")).not_to_have_attribute("aria-busy", "true")
    assert set(owner.entries()) == {*entries, first}
    whys = {owner.workspace.explain(text).why for text in (second, third)}
    assert whys == {"You dropped it, or undid the run that added it."}
    page.keyboard.press("ArrowLeft")
    press(page, "o", "Marked 1 change as seen")


def test_a_conflict_is_settled(page, owner):
    owner.run()
    kiln, stoneware = (owner.memory(words).id for words in ("must always cool", "stoneware"))
    owner.sql("INSERT INTO pairs VALUES (%(workspace)s, %(a)s, %(b)s, 'conflicts', false)", a=kiln, b=stoneware)
    sign_in(page, owner)
    conflict = page.locator("#conflicts .item")
    assert "must always cool" in conflict.inner_text()
    page.get_by_role("button", name="Both hold").click()
    expect(conflict).to_have_count(0)


def test_skipped_nights_wait_and_each_has_its_undo(page, owner):
    owner.now = datetime.now(UTC) - timedelta(days=2)
    for text in ("Never water the orchids at noon.", "Always lock the bicycle shed at night."):
        owner.create(text)
        owner.policy("[promotion]\nexclude_headings = ['Workshop']")
        owner.run()
        owner.wait(days=1)
    owner.run()
    sign_in(page, owner)
    assert page.locator("#nights .tally").all_inner_texts() == ["Nothing changed", "1 added", "1 added"]
    expect(page.locator("#changes .item")).to_have_count(2)

    before, first_night = owner.file.read_bytes(), page.locator("#nights .item").last
    first_night.get_by_role("button", name="Undo…").click()
    first_night.get_by_role("button", name="Undo the night").dblclick()
    expect(first_night).to_contain_text("Undone")
    assert owner.entries() == ["Always lock the bicycle shed at night."] and "orchids" not in page.inner_text("#block")
    first_night.get_by_role("button", name="Redo").click()
    expect(first_night.get_by_role("button", name="Undo…")).to_be_visible()
    assert owner.file.read_bytes() == before and [run.verb for run in owner.workspace.runs()].count("undo") == 2

    page.get_by_role("button", name="All OK").click()
    expect(page.locator("#changes")).to_contain_text("You have seen every change")


def test_a_slow_double_click_decides_on_one_line(page, owner):
    owner.run()
    sign_in(page, owner)
    page.locator("#suggestions").get_by_role("button", name="Drop").first.click()
    expect(page.locator("#suggestions .item")).to_have_count(2)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert page.locator(".saving").count() == 0 and len(owner.workspace.suggestions()) == 2


def test_a_memory_is_found_explained_and_forgotten(page, owner):
    quoting = "Imre disagrees with this: Always order porcelain from Brennan in sacks of 25 kilos. He wants it cheaper."
    owner.create(quoting)
    owner.run()
    sign_in(page, owner)
    page.keyboard.press("/")
    page.keyboard.type("porcelain\n")
    item(page, "porcelain").filter(has_not_text="Imre").get_by_role("link", name="Why?").click()
    expect(page.locator("#reasons")).to_contain_text("Never recalled")
    assert "`" not in page.inner_text("#reasons")
    page.get_by_role("link", name="Forget").click()
    button = page.get_by_role("button", name="Forget 1 memory")
    form = {field: page.locator(f"main form.card [name={field}]").input_value() for field in ("csrf", "id")}
    button.dblclick()
    expect(page.locator("#forgotten")).to_contain_text("memory/2026-03-01.md:7", timeout=120_000)
    assert page.inner_text("#outcome p") == "Forgotten." and page.inner_text("#related .words") == quoting
    again = page.request.post(page.url, form=form | {"do": "forget"})
    assert again.ok and "gone already" in again.text()
    page.get_by_role("link", name="Forget this too").click()
    page.get_by_role("button", name="Forget 1 memory").click()
    expect(page.locator("#forgotten")).to_be_visible(timeout=120_000)
    assert "porcelain" not in page.content()


def test_each_bulk_button_does_to_proposals_what_it_says(page, owner):
    def in_bulk(button, said):
        page.locator("#proposals").get_by_role("button", name="Select shown").click()
        page.locator("#bulk").get_by_role("button", name=button).click()
        expect(page.locator("#outcome")).to_contain_text(said)

    def propose(policy=""):
        owner.policy(f"review = true\n{policy}")
        owner.run()
        page.reload()
        return {change.action for change in owner.workspace.proposals()}

    sign_in(page, owner)
    owner.run()
    assert len(entries := owner.entries()) == 2
    assert propose("[promotion]\nexclude_headings = ['Kiln']") == {"demote"}
    in_bulk("Keep", "Kept 2 memories")
    assert (owner.entries(), owner.workspace.proposals()) == (entries, [])

    for button, said, lesson in [
        ("Approve", "Approved 1 proposal", "approved"),
        ("Drop", "Dropped 1 memory", None),
        ("Pin", "Pinned 1 memory", "pinned"),
        ("Never", "judged lower", "rejected"),
    ]:
        (id,) = owner.create(f"The {button} shelf holds bisque ware.")
        assert propose() == {"promote"}
        in_bulk(button, said)
        assert {each.memory_id: each.kind for each in owner.workspace.lessons()}.get(id) == lesson
        assert owner.memory(id).promoted == (button in ("Approve", "Pin"))


@pytest.mark.slow  # The operator's list examines every other test's workspace.
def test_the_operators_list_can_be_sorted(page, server, owner):
    owner.run()
    other = Workspace.add(uuid.uuid4().hex).info().name
    with open_database() as connection:
        page.goto(sign_ins.create_link(connection, server))
    for descending in (False, True):
        page.get_by_role("button", name="Active").click()
        counts = [int(text.replace(",", "")) for text in page.locator('[data-label="Active"]').all_inner_texts()]
        assert counts == sorted(counts, reverse=descending) and {0, 5} <= set(counts)
    with open_database() as connection:
        workspaces.remove(connection, workspaces.find(connection, other))
