// Adds timing, events and comfort. Every page works without it.
"use strict";

// Answers that are typed but not sent stay in this browser, so that they outlive its closing.
// The server never gets them: a tester may still decide not to send what they wrote.
const unsent = (() => {
  const MILLISECONDS_KEPT = 30 * 24 * 3600 * 1000;
  // A tester has a reference only after their first page. Until then their tab's name stands in.
  const { tester = "", tab = "" } = document.body.dataset;
  const prefixOf = (owner) => `unsent ${owner} `;
  const slotOf = (page) => prefixOf(tester || tab) + page;
  const attempt = (use) => {
    try {
      return use();
    } catch {
      return undefined; // storage may be switched off or full
    }
  };
  return {
    read: (page) => attempt(() => JSON.parse(localStorage.getItem(slotOf(page))).typed) ?? {},
    write: (page, typed) => attempt(() => localStorage.setItem(slotOf(page), JSON.stringify({ typed, at: Date.now() }))),
    // Removes what this tester typed on other pages than the given one, and whatever is old.
    clear: (page) =>
      attempt(() => {
        for (const slot of Object.keys(localStorage)) {
          if (!slot.startsWith("unsent ") || slot === slotOf(page)) continue;
          const isTheirs = slot.startsWith(prefixOf(tester)) || slot.startsWith(prefixOf(tab));
          if (isTheirs || Date.now() - JSON.parse(localStorage.getItem(slot)).at > MILLISECONDS_KEPT) localStorage.removeItem(slot);
        }
      }),
  };
})();

const page = (() => {
  const form = document.getElementById("step");
  if (!form) return null; // a page that ends a sitting
  const hidden = (name) => form.querySelector(`input[type=hidden][name="${name}"]`);
  const answers = [...form.querySelectorAll("textarea, select, input[name]:not([type=hidden], [type=search])")];
  if (hidden("_zone")) hidden("_zone").value = Intl.DateTimeFormat().resolvedOptions().timeZone;

  // What this page has gathered, kept across reloads and error messages until the next page replaces it.
  const slot = `page ${location.pathname}`;
  const fresh = { page: hidden("_page").value, tab: document.body.dataset.tab, loads: 0, visible: 0, hidden: 0, events: [] };
  let state = fresh;
  try {
    const stored = JSON.parse(sessionStorage.getItem(slot));
    if (stored && stored.page === fresh.page && stored.tab === fresh.tab) state = stored;
  } catch {
    // Storage may be switched off; the page then starts afresh on each load.
  }
  function save() {
    try {
      sessionStorage.setItem(slot, JSON.stringify(state));
    } catch {
      // As above.
    }
  }

  // performance.now() does not jump when the computer's clock is set.
  const start = performance.now();
  let since = start;
  let wasHidden = document.hidden;
  function countTime() {
    const now = performance.now();
    state[wasHidden ? "hidden" : "visible"] += now - since;
    since = now;
    wasHidden = document.hidden;
  }

  // Events wait here until the server has confirmed them. It ignores any that it already has.
  const MOST_WAITING = 500;
  const load = (state.loads = Math.max(state.loads + 1, Number(form.dataset.load)));
  let sequence = 0;
  function note(kind, item = "", value = "", list = null) {
    const at = Math.round(performance.now() - start);
    sequence += 1;
    if (state.events.length < MOST_WAITING) state.events.push([load, sequence, kind, item, at, `${value}`, list]);
    save();
  }
  let isSending = false;
  let isLeaving = false;
  async function send() {
    if (isSending || isLeaving || !state.events.length || state.page === "first") return;
    const batch = state.events.slice(0, 150);
    const body = new URLSearchParams({ _events: JSON.stringify(batch) });
    // Ratings and places go too; what a tester has typed does not, until they send it.
    for (const [name, value] of new FormData(form)) {
      if (/^(csrfmiddlewaretoken|_entry|_page|_lists)$/.test(name) || (form.querySelector(".items") && /^(rating|place)_/.test(name))) {
        body.append(name, value);
      }
    }
    isSending = true;
    const options = { method: "POST", body, keepalive: true };
    const response = await fetch(`${location.pathname}?action=events`, options).catch(() => null);
    isSending = false;
    if (response?.status === 204 && !isLeaving) {
      state.events = state.events.filter((event) => !batch.includes(event));
      save();
    }
  }
  // A page with nothing but its load to report can wait for its submit.
  setInterval(() => state.events.some((event) => event[2] !== "load") && send(), 4000);

  const beforeLeaving = [];
  const wrapUp = () => {
    countTime();
    for (const finish of beforeLeaving) finish();
    save();
  };
  note("load");
  if (document.hidden) note("hide");
  document.addEventListener("visibilitychange", () => {
    if (isLeaving) return;
    wrapUp();
    note(document.hidden ? "hide" : "show");
    if (document.hidden) send();
  });
  addEventListener("pagehide", wrapUp);
  const address = form.dataset.address || location.pathname;
  // Otherwise Back or reload on a page of error messages would ask to send the form again.
  history.replaceState(null, "", address + location.hash);
  // A page brought back from the browser's memory may have been sent already.
  addEventListener("pageshow", (event) => event.persisted && location.replace(address));

  // The address tells a step's pages apart. One that has only gained a list keeps it.
  const place = new URL(address, location).searchParams.get("_at")?.split("-")[0];
  const stage = hidden("_lists")?.value ?? "";
  unsent.clear(place);
  // After a new list the server knows everything but the choice of an item.
  const { _stage: lastStage, ...given } = unsent.read(place);
  const typed = Object.fromEntries(Object.entries(given).filter(([name]) => lastStage === stage || /^item( |$)/.test(name)));
  const nameOf = (input) => (input.type === "checkbox" ? `${input.name} ${input.value}` : input.name);
  for (const input of answers) {
    if (!Object.hasOwn(typed, nameOf(input))) continue;
    if (input.type === "radio" || input.type === "checkbox") input.checked = input.value === typed[nameOf(input)];
    else input.value = typed[nameOf(input)];
  }
  form.addEventListener("input", ({ target }) => {
    // Consent is never filled in for anybody, and a researcher's preview has no place.
    if (!place || target.closest("[data-consent]")) return;
    typed[nameOf(target)] = /radio|checkbox/.test(target.type) && !target.checked ? null : target.value;
    unsent.write(place, { ...typed, _stage: stage });
  });

  // The second half of a double click can land on the next page, and would skip or answer it.
  let hasClicked = false;
  form.addEventListener("click", (event) => {
    const isStray = !hasClicked || event.target.closest("button:not([type=button])");
    if (event.detail > 1 && isStray) event.preventDefault();
    else hasClicked = true;
  });

  form.addEventListener("submit", () => {
    wrapUp();
    // If the submit does not arrive, the tester is still here.
    isLeaving = true;
    setTimeout(() => (isLeaving = false), 10000);
    const extras = {
      _active_ms: Math.round(state.visible),
      _hidden_ms: Math.round(state.hidden),
      _events: JSON.stringify(state.events),
    };
    for (const [name, value] of Object.entries(extras)) {
      const input = hidden(name) || Object.assign(document.createElement("input"), { type: "hidden", name });
      input.value = value;
      form.append(input);
    }
  });

  return { form, note, beforeLeaving, start };
})();
