// Adds timing, events and comfort. Every page works without it.
"use strict";
(() => {
  const form = document.getElementById("step");
  const hidden = (name) => form.querySelector(`input[type=hidden][name="${name}"]`);
  const answers = [...form.querySelectorAll("textarea, input:not([type=hidden])")];
  if (hidden("_zone")) hidden("_zone").value = Intl.DateTimeFormat().resolvedOptions().timeZone;

  // What this page has gathered, kept across reloads and error messages until the next page replaces it.
  const slot = `page ${location.pathname}`;
  const fresh = { page: hidden("_page").value, loads: 0, visible: 0, hidden: 0, events: [], typed: {} };
  let state = fresh;
  try {
    const stored = JSON.parse(sessionStorage.getItem(slot));
    if (stored && stored.page === fresh.page) state = stored;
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

  state.loads += 1;
  let sequence = 0;
  function note(kind, item = "") {
    sequence += 1;
    if (state.events.length < 200) {
      state.events.push([state.loads, sequence, kind, item, Math.round(performance.now() - start)]);
    }
    save();
  }
  note("load");
  document.addEventListener("visibilitychange", () => {
    countTime();
    note(document.hidden ? "hide" : "show");
  });
  addEventListener("pagehide", () => {
    countTime();
    save();
  });
  // Otherwise Back or reload on a page of error messages would ask to send the form again.
  history.replaceState(null, "", location.pathname + location.hash);
  // A page brought back from the browser's memory may have been sent already.
  addEventListener("pageshow", (event) => event.persisted && location.replace(location.pathname));

  for (const input of answers) {
    if (!Object.hasOwn(state.typed, input.name)) continue;
    if (input.type === "radio") input.checked = input.value === state.typed[input.name];
    else input.value = state.typed[input.name];
  }
  form.addEventListener("input", ({ target }) => {
    state.typed[target.name] = target.value;
    if (target.closest(".choice")) note("select", target.value);
    save();
  });

  // The second half of a double click can land on the next page's button, and would skip that page.
  form.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
  });

  form.addEventListener("submit", () => {
    countTime();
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

  const rated = document.getElementById("rated");
  if (rated) {
    const show = () => {
      const count = form.querySelectorAll(".star :checked").length;
      rated.textContent = count < rated.dataset.needed ? `${count} of ${rated.dataset.needed}` : `${count} rated`;
    };
    form.addEventListener("input", show);
    show();
  }

  const timer = document.getElementById("timer");
  if (timer) {
    const end = start + Number(timer.dataset.milliseconds);
    const ticking = setInterval(() => {
      const left = end - performance.now();
      timer.textContent = `${Math.max(0, Math.ceil(left / 1000))} s left`;
      // The server decides, so wait until its deadline has surely passed too.
      if (left < -200) form.requestSubmit();
    }, 250);
    form.addEventListener("submit", () => clearInterval(ticking));
  }
})();
