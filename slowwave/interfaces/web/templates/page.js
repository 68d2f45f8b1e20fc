// Keys, selection, sorting, and posting a form without leaving the page. The server renders everything.
//
// A decision is queued, and the focus moves on at once. So a key that is pressed while an earlier one is being saved
// acts on the item that the reader is looking at.

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const listOf = (element) => element?.closest("[data-list]");
const itemsIn = (list) => all(".item", list).filter((item) => item.checkVisibility());
const picked = () => all(".pick:checked").map((box) => box.closest(".item"));

const queue = [];
const saving = new Set(); // The ids of the items whose decisions are in the queue.
let lastDecided; // The id of the item to which "Take back" returns, unless the reader has gone on.

function signInFromLink() {
  const form = one("#sign-in");
  if (!form || location.pathname !== "/sign-in" || !location.hash) return;
  form.token.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  form.submit();
}

// Runs the job once those before it have ended.
async function enqueue(job) {
  if (queue.push(job) > 1) return;
  for (const card of all("#outcome .recent")) card.classList.remove("recent");
  document.body.ariaBusy = "true";
  for (; queue.length; queue.shift()) await queue[0]();
  document.body.ariaBusy = "false";
}

// A button in the bulk bar acts on every selected memory, and any other on its own item.
function press(button) {
  const job = decision(button);
  if (job) enqueue(job);
}

// Marks the button's items as being saved, and returns the job that saves them. A second press returns none.
function decision(button) {
  const { form } = button;
  const inBulk = button.closest("#bulk");
  const items = inBulk ? picked() : [button.closest(".item")].filter(Boolean);
  if (inBulk ? !items.length : form.ariaBusy === "true" || saving.has(items[0]?.id)) return null;
  const body = new URLSearchParams(new FormData(form, button));
  if (inBulk) for (const id of new Set(all(".pick:checked").map((box) => box.value))) body.append("id", id);
  else form.ariaBusy = "true";
  for (const item of items) setSaving(item, true);
  countPicked();
  const current = document.activeElement.closest(".item") ?? items[0];
  if (items.includes(current)) focusOn(neighbours(current).find((item) => !saving.has(item.id)) ?? current, false);
  if (items.length) lastDecided = items[0].id;
  return async () => {
    const { page, fault } = await post(form.action, body);
    form.ariaBusy = "false";
    for (const item of items) setSaving(item, false);
    if (page) show(page, items);
    else complain(fault);
    if (queue.length > 1) return;
    if (fault) one(".reword:not([hidden]) textarea", items[0] ?? form)?.focus();
    else if (button.dataset.key === "u") focusOn(document.getElementById(lastDecided));
  };
}

function setSaving(item, isSaving) {
  saving[isSaving ? "add" : "delete"](item.id);
  item.classList.toggle("saving", isSaving);
  for (const box of all(".pick", item)) box.checked = false;
}

async function post(address, body) {
  try {
    const reply = await fetch(address, { method: "POST", body });
    const text = await reply.text();
    const page = new DOMParser().parseFromString(text, "text/html");
    if (reply.status === 401) return { fault: "You are signed out, so that was not saved. Reload the page to sign in." };
    return reply.ok ? { page } : { fault: one("#refusal", page) ?? JSON.parse(text).error.message };
  } catch (error) {
    return { fault: `The server gave no answer (${error.message}). Start it with “slowwave up”, and reload.` };
  }
}

function complain(message) {
  const card = Object.assign(document.createElement("div"), { className: "card alert" });
  card.append(message);
  tell(card);
}

// Shows an outcome. Errors and warnings from the same run of keys stay, since the reader has had no time for them.
function tell(card) {
  const unread = all("#outcome > .recent").filter((each) => each.matches(".alert, :has(.warning)"));
  for (const button of unread.flatMap((each) => all("[data-key]", each))) button.remove();
  card.classList.add("recent");
  one("#outcome").replaceChildren(...unread, card);
}

// Returns the other items of an item's list, in the order in which the focus tries them.
function neighbours(item) {
  const items = itemsIn(listOf(item));
  const place = items.indexOf(item);
  return [...items.slice(place + 1), ...items.slice(0, place).reverse()];
}

function focusOn(item, mustScroll = true) {
  const preventScroll = !mustScroll && !document.body.classList.contains("by-keys");
  (item && (one(":scope > details > summary", item) ?? item))?.focus({ preventScroll });
}

// Swaps in the new state. The reader's place, folds, drafts and selections stay, and so do the items still being saved.
function show(page, done) {
  const focused = document.activeElement;
  const [current, list] = [focused.closest(".item"), listOf(focused)];
  const onward = current ? [current, ...neighbours(current)] : [];
  const unfinished = all(".item:is(.saving, :has(.pick:checked, form:is(.reword, .confirm):not([hidden])))");
  const entries = new Set(all("#block summary bdi").map((line) => line.textContent));
  const scrolled = one("#block").scrollTop;
  for (const fold of all("details[open]")) page.getElementById(fold.id)?.toggleAttribute("open", true);
  for (const item of unfinished) if (!done.includes(item)) page.getElementById(item.id)?.replaceWith(item);

  one("#live").replaceWith(one("#live", page));
  tell(one("#outcome > .card", page));

  const added = all("#block summary bdi").filter((line) => !entries.has(line.textContent));
  for (const line of added) line.closest(".item").classList.add("new");
  const followsNew = added.length && list?.id !== "file";
  one("#block").scrollTop = followsNew ? added[0].closest(".item").offsetTop - one("#block").clientHeight / 3 : scrolled;
  if (focused.isConnected) focused.focus({ preventScroll: true });
  else if (list) {
    const fresh = document.getElementById(list.id);
    const stillThere = onward.map((item) => document.getElementById(item.id)).find(Boolean);
    if (stillThere || (current && fresh && itemsIn(fresh).length)) focusOn(stillThere ?? itemsIn(fresh)[0], false);
    else fresh?.focus({ preventScroll: true });
  }
  countPicked();
}

function countPicked() {
  one("#bulk output").value = picked().length;
  one("#bulk").hidden = !picked().length;
}

function toggle(button) {
  const item = button.closest(".item");
  const form = one(`.${button.dataset.toggle}`, item);
  form.hidden = !form.hidden;
  form.closest("details")?.toggleAttribute("open", true);
  const draft = one("textarea", form);
  if (form.hidden) return focusOn(item);
  draft?.focus();
  draft?.setSelectionRange(draft.value.length, draft.value.length);
}

function sortBy(heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.children) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const value = (row) => row.cells[heading.cellIndex].dataset.value;
  const order = (a, b) => value(a) - value(b) || value(a).localeCompare(value(b));
  one("tbody").append(...all("tbody tr").sort((a, b) => sign * order(a, b)));
}

// Up and down stay within a list. Left and right go to the list before or after.
function move(key, target) {
  const lists = all("[data-list]").filter((list) => itemsIn(list).length || list === listOf(target));
  const list = listOf(target);
  const step = key === "ArrowDown" || key === "ArrowRight" ? 1 : -1;
  if (!list) return focusOn(itemsIn(lists.find((each) => each.id !== "file") ?? one("#file"))[0]);
  if (key === "ArrowLeft" || key === "ArrowRight") return focusOn(itemsIn(lists[lists.indexOf(list) + step] ?? list)[0]);
  const stops = itemsIn(list).filter((item) => !saving.has(item.id) || item.contains(target));
  focusOn(stops[stops.indexOf(target.closest(".item")) + step]);
}

// Presses what the key stands for on an item. If the item is being saved, that happens once it shows its new state.
function useKey(key, item) {
  const selector = key === "x" ? ".pick" : `[data-key="${key}"]`;
  if (!saving.has(item.id)) return one(selector, item)?.click();
  pressInTurn(`#${CSS.escape(item.id)} ${selector}`);
}

// Looks for a button only when the queue reaches it, since the earlier saves may yet bring it onto the page.
function pressInTurn(selector) {
  enqueue(() => {
    const control = one(selector);
    return control?.name === "do" ? decision(control)?.() : control?.click();
  });
}

// Returns whether the key meant anything.
function obey(key, target) {
  const item = target.closest(".item");
  if (/^Arrow(Up|Down|Left|Right)$/.test(key)) move(key, target);
  else if (key === "/") one(".ask input").select();
  else if (key === "Escape") {
    for (const box of all(".pick:checked")) box.click();
    one("#outcome").replaceChildren();
  } else if (!/^[a-z]$/.test(key)) return false;
  else if (key === "u") pressInTurn('#outcome [data-key="u"]');
  else if (picked().length && one(`#bulk [data-key="${key}"]`)) one(`#bulk [data-key="${key}"]`).click();
  else if (item) useKey(key, item);
  return true;
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!one("#live") || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  document.body.classList.add("by-keys");
  if (key !== "u") lastDecided = null;
  if (target.matches("textarea")) {
    if (key !== "Enter" && key !== "Escape") return;
    one(key === "Enter" ? '[name="do"]' : "[data-toggle]", target.form).click();
  } else if (target.matches('[type="search"]')) return;
  else if (event.repeat && !key.startsWith("Arrow")) return; // A held key would decide on lines unread.
  else if (!obey(key, target)) return;
  event.preventDefault();
});

document.addEventListener("pointerdown", () => document.body.classList.remove("by-keys"));

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-in-place]")) return;
  event.preventDefault();
  press(event.submitter);
});

document.addEventListener("click", (event) => {
  const { target } = event;
  const link = target.closest("a[href]:not([target], [href^='#'])");
  // The second click of a double click could land on whatever the first one moved under the pointer.
  if (event.detail > 1 && (link || target.matches("button:not([data-sort])"))) return event.preventDefault();
  if (link && queue.length) {
    event.preventDefault();
    enqueue(() => void setTimeout(() => location.assign(link.href)));
  }
  if (target.matches("[data-toggle]")) toggle(target);
  if (target.matches("[data-sort]")) sortBy(target.closest("th"));
  if (target.matches("[data-dismiss]")) one("#outcome").replaceChildren();
  if (target.matches("[data-select-all]")) {
    const boxes = all(".item:not(.saving) .pick", listOf(target));
    const checked = !boxes.every((box) => box.checked);
    for (const box of boxes) box.checked = checked;
  }
  if (target.matches(".pick, [data-select-all]")) countPicked();
});

window.addEventListener("beforeunload", (event) => queue.length && event.preventDefault());
window.addEventListener("hashchange", signInFromLink);
signInFromLink();
