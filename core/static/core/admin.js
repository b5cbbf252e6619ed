"use strict";

document.addEventListener("click", (event) => {
  // A double click must not start a job twice.
  if (event.detail > 1 && event.target.closest("button")) return event.preventDefault();
  const question = event.target.closest("[data-confirm]")?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// A wide table scrolls inside its panel, which a keyboard must be able to reach.
function reachPanels() {
  for (const panel of document.querySelectorAll(".panel")) if (panel.scrollWidth > panel.clientWidth) panel.tabIndex = 0;
}
reachPanels();

// A job's address answers with its progress bar, and with no content once the job has ended.
for (const box of document.querySelectorAll("[data-refresh]")) {
  const poll = async () => {
    const response = await fetch(box.dataset.refresh).catch(() => null);
    if (response?.status === 204 || response?.redirected) return location.reload();
    if (response?.ok) box.querySelector("[data-progress]").innerHTML = await response.text();
    setTimeout(poll, 700);
  };
  setTimeout(poll, 400);
}

// The monitor. It stays as it is while hidden, offline or signed out, or while it holds the focus.
for (const box of document.querySelectorAll("[data-renew]")) {
  const renew = async () => {
    const response = document.hidden ? null : await fetch(location.href).catch(() => null);
    const fresh = response?.ok && new DOMParser().parseFromString(await response.text(), "text/html").querySelector("[data-renew]");
    if (fresh && !box.contains(document.activeElement)) box.replaceChildren(...fresh.childNodes);
    reachPanels();
    setTimeout(renew, 10000);
  };
  setTimeout(renew, 10000);
}
