// On pages with items: what was seen and done, and some comfort.
"use strict";
(() => {
  const { form, note, beforeLeaving, start } = page;
  const entries = [...form.querySelectorAll("[data-item]")];
  const entryOf = (element) => element?.closest?.("[data-item]");
  const noteOn = (entry, kind, value) => note(kind, entry?.dataset.item ?? "", value, Number(entry?.dataset.list) || null);
  note("viewport", "", `${innerWidth}x${innerHeight}`);

  // Times each entry for as long as something holds of it and the tab is visible.
  function stopwatch(kind, shortest) {
    const running = new Map();
    const lap = (entry) => {
      const since = running.get(entry);
      const time = Math.round(performance.now() - since);
      if (since !== null && time >= shortest) noteOn(entry, kind, time);
    };
    const now = () => (document.hidden ? null : performance.now());
    beforeLeaving.push(() => {
      for (const entry of running.keys()) {
        lap(entry);
        running.set(entry, now());
      }
    });
    return (entry, holds) => {
      if (holds && !running.has(entry)) running.set(entry, now());
      if (!holds && running.has(entry)) {
        lap(entry);
        running.delete(entry);
      }
    };
  }

  const inView = stopwatch("view", 200);
  const onScreen = new Set();
  const seen = new Set();
  function noteSeen() {
    for (const entry of onScreen) {
      if (!document.hidden && !seen.has(entry)) noteOn(entry, "seen");
      if (!document.hidden) seen.add(entry);
    }
  }
  const watcher = new IntersectionObserver(
    (changes) => {
      for (const { target, intersectionRatio, intersectionRect } of changes) {
        const isOn = intersectionRatio >= 0.5 || intersectionRect.height >= innerHeight / 2;
        onScreen[isOn ? "add" : "delete"](target);
        inView(target, isOn);
      }
      noteSeen();
    },
    { threshold: [0, 0.1, 0.25, 0.5, 0.75] },
  );
  document.addEventListener("visibilitychange", noteSeen);

  // Attention goes with the mouse or the keyboard, whichever moved last. A finger leaves no trace between taps.
  const dwelling = stopwatch("dwell", 200);
  let attended = null;
  function attend(entry) {
    if (attended && attended !== entry) dwelling(attended, false);
    if ((attended = entry)) dwelling(entry, true);
  }
  addEventListener("pointermove", (event) => event.pointerType === "mouse" && attend(entryOf(event.target)));
  document.documentElement.addEventListener("pointerleave", () => attend(null));
  form.addEventListener("focusin", ({ target }) => target.matches(":focus-visible") && attend(entryOf(target)));

  const reading = stopwatch("close", 0);
  for (const entry of entries) {
    watcher.observe(entry);
    entry.addEventListener("pointerup", () => noteOn(entry, "click"));
    entry.querySelector("details")?.addEventListener("toggle", ({ target }) => {
      if (target.open) noteOn(entry, "open");
      reading(entry, target.open);
    });
  }

  // Arrow keys select every option on their way, so one that they left within a second was never meant.
  const held = new Map();
  let byKeys = false;
  addEventListener("keydown", () => (byKeys = true), true);
  addEventListener("pointerdown", () => (byKeys = false), true);
  for (const input of form.querySelectorAll("input[type=radio]:checked, select")) {
    if (input.value) held.set(input.name, { meantFrom: 0 });
  }
  form.addEventListener("change", ({ target }) => {
    const entry = entryOf(target);
    if (target.closest(".controls")) return note("control", target.name.replace(/^weight_|^goal$/, ""), target.value);
    if (!entry && target.name !== "_list" && target.name !== "rating") return;
    const isTakenBack = target.type === "checkbox" && !target.checked;
    const kind = /^(rating|place)/.exec(target.name)?.[0].replace("rating", "rate");
    noteOn(entry, kind ?? (isTakenBack ? "unselect" : "select"), target.name === "item" ? "" : target.value);
    const now = performance.now();
    if (isTakenBack || (target.type !== "checkbox" && held.get(target.name)?.meantFrom <= now)) noteOn(entry, "change");
    held.set(target.name, { meantFrom: byKeys ? now + 1000 : 0 });
  });

  // Enter would press the first button on the page, which is not always the one that is meant.
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches("input")) return;
    event.preventDefault();
    (event.target.closest(".controls, .search") ?? form.querySelector(".actions")).querySelector("button")?.click();
  });

  for (const row of form.querySelectorAll(".carousel")) {
    const paging = document.getElementById("paging").content.firstChild.cloneNode(true);
    const forwards = document.dir === "rtl" ? -0.8 : 0.8;
    paging.addEventListener("click", ({ target }) => row.scrollBy({ left: (target.value ?? 0) * row.clientWidth * forwards }));
    row.after(paging);
    new ResizeObserver(() => (paging.hidden = row.scrollWidth <= row.clientWidth)).observe(row);
  }

  // A picture that does not load would leave a broken icon on the cover behind it.
  for (const image of form.querySelectorAll(".cover img")) {
    if (image.complete && !image.naturalWidth && image.currentSrc) image.remove();
    image.addEventListener("error", () => image.remove());
  }

  form.querySelector(".controls:has(#update)")?.addEventListener("input", ({ currentTarget }) => {
    const status = currentTarget.querySelector("[role=status]");
    status.textContent = status.dataset.moved;
  });

  const rated = document.getElementById("rated");
  if (rated) {
    const show = () => {
      const count = form.querySelectorAll(":is(.star, .verdict) :checked").length;
      rated.textContent = rated.dataset[count < rated.dataset.needed ? "few" : "enough"].replace("{number}", count);
    };
    form.addEventListener("input", show);
    show();
  }

  const timer = document.getElementById("timer");
  if (timer) {
    const end = start + Number(timer.dataset.milliseconds);
    const ticking = setInterval(() => {
      const left = end - performance.now();
      timer.textContent = timer.dataset.text.replace("{number}", Math.max(0, Math.ceil(left / 1000)));
      // The server decides, so wait until its deadline has surely passed too.
      if (left < -200) form.requestSubmit();
    }, 250);
    form.addEventListener("submit", () => clearInterval(ticking));
  }
})();
