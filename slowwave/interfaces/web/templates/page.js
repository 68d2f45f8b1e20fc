// Keys, selection, sorting, and posting a form without leaving the page. The server renders everything.

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const items = (root) => all(".item", root).filter((item) => !item.closest("details:not([open])"));
const picked = () => all(".pick:checked").map((box) => box.closest(".item"));
const isBusy = () => document.body.ariaBusy === "true";

function signInFromLink() {
  const form = one("#sign-in");
  if (!form || location.pathname !== "/sign-in" || !location.hash) return;
  form.token.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  form.submit();
}

// A button in the bulk bar acts on every selected memory, and any other on its own item.
async function press(button) {
  if (isBusy()) return;
  const body = new URLSearchParams(new FormData(button.form, button));
  const inBulk = button.closest("#bulk");
  const pressed = inBulk ? picked() : [button.closest(".item")];
  if (inBulk) for (const id of new Set(all(".pick:checked").map((box) => box.value))) body.append("id", id);
  document.body.ariaBusy = "true";
  try {
    const reply = await fetch(button.form.action, { method: "POST", body });
    const text = await reply.text();
    const page = new DOMParser().parseFromString(text, "text/html");
    if (reply.status === 401) return location.reload();
    if (!reply.ok) return complain(one("#refusal", page) ?? JSON.parse(text).error.message);
    show(page, new Set(pressed));
  } catch (error) {
    complain(`The server gave no answer (${error.message}). Start it with “slowwave up”, and reload.`);
  } finally {
    document.body.ariaBusy = "false";
  }
}

function complain(message) {
  const card = Object.assign(document.createElement("div"), { className: "card alert" });
  card.append(message);
  one("#outcome").replaceChildren(card);
}

// Swaps in the new state. The reader's place, folds and other drafts and selections stay.
function show(page, done) {
  const before = items();
  const current = document.activeElement.closest(".item") ?? [...done][0];
  const onward = current ? [...before.slice(before.indexOf(current) + done.has(current)), ...before.toReversed()] : [];
  const unfinished = all(".item:has(.pick:checked, .reword:not([hidden]))").filter((item) => !done.has(item));
  const lines = new Set(all("#block > *").map((line) => line.textContent));
  const scrolled = one("#block").scrollTop;
  for (const fold of all("details[open]")) page.getElementById(fold.id)?.toggleAttribute("open", true);
  for (const item of unfinished) page.getElementById(item.id)?.replaceWith(item);

  one("#live").replaceWith(one("#live", page));
  one("#outcome").replaceChildren(...one("#outcome", page).children);

  const added = all("#block > a").filter((line) => !lines.has(line.textContent));
  for (const line of added) line.classList.add("new");
  one("#block").scrollTop = added.length ? added[0].offsetTop - one("#block").clientHeight / 3 : scrolled;
  onward.map((item) => document.getElementById(item.id)).find(Boolean)?.focus();
  countPicked();
}

function countPicked() {
  one("#bulk output").value = picked().length;
  one("#bulk").hidden = !picked().length;
}

function toggle(button) {
  const item = button.closest(".item");
  const form = one(`.${button.dataset.toggle}`, item ?? document);
  form.hidden = !form.hidden;
  (form.hidden ? item : one("textarea", form))?.focus();
}

function sortBy(heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.children) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const value = (row) => row.cells[heading.cellIndex].dataset.value;
  const order = (a, b) => value(a) - value(b) || value(a).localeCompare(value(b));
  one("tbody").append(...all("tbody tr").sort((a, b) => sign * order(a, b)));
}

// Whether the key meant anything.
function obey(key, item) {
  if (key === "ArrowDown" || key === "ArrowUp") {
    const stops = all(".item, .items summary").filter((stop) => stop.checkVisibility());
    const next = stops[stops.indexOf(item ?? document.activeElement) + (key === "ArrowDown" ? 1 : -1)];
    next?.focus();
    return Boolean(next);
  }
  if (key === "/") one(".ask input").select();
  else if (key === "Escape") {
    for (const box of all(".pick:checked")) box.click();
    one("#outcome").replaceChildren();
  } else if (!/^[a-z]$/.test(key)) return false;
  else if (key === "u") one('#outcome [data-key="u"]')?.click();
  else if (picked().length && one(`#bulk [data-key="${key}"]`)) one(`#bulk [data-key="${key}"]`).click();
  else if (item) one(key === "x" ? ".pick" : `[data-key="${key}"]`, item)?.click();
  return true;
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!one("#live") || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (target.matches("textarea")) {
    if (key !== "Enter" && key !== "Escape") return;
    one(key === "Enter" ? '[name="do"]' : "[data-toggle]", target.form).click();
  } else if (target.matches('[type="search"]')) return;
  else if (event.repeat && !key.startsWith("Arrow")) return; // A held key would decide on lines unread.
  else if (!obey(key, target.closest(".item"))) return;
  event.preventDefault();
});

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-in-place]")) return;
  event.preventDefault();
  press(event.submitter);
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-toggle]")) toggle(target);
  if (target.matches("[data-sort]")) sortBy(target.closest("th"));
  if (target.matches("[data-dismiss]")) one("#outcome").replaceChildren();
  if (target.matches("[data-select-all]")) {
    const boxes = items(target.closest("section")).map((item) => one(".pick", item));
    const checked = !boxes.every((box) => box.checked);
    for (const box of boxes) box.checked = checked;
  }
  if (target.matches(".pick, [data-select-all]")) countPicked();
});

window.addEventListener("hashchange", signInFromLink);
signInFromLink();
