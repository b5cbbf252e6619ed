// Answers that are typed but not sent stay in this browser, so that they outlive its closing.
// The server never gets them: a tester may still decide not to send what they wrote.
"use strict";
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
