// Talks to an embedded prototype (docs/how-to/prototypes.md). Only that frame, at its own origin, is heard.
"use strict";
(() => {
  const frame = document.getElementById("prototype");
  if (!frame) return;
  const { origin } = new URL(frame.dataset.src);
  const start = JSON.parse(document.getElementById("start").textContent);
  const text = (value) => (typeof value === "object" ? JSON.stringify(value) : `${value}`).slice(0, 200);
  let isDone = false;

  addEventListener("message", ({ source, origin: from, data }) => {
    if (source !== frame.contentWindow || from !== origin || isDone) return;
    if (data?.type === "studyplatform:ready") {
      source.postMessage({ type: "studyplatform:start", ...start }, origin);
    } else if (data?.type === "studyplatform:event") {
      const name = `${data.name}`.replace(/[^A-Za-z0-9_.-]/g, "_").slice(0, 28) || "_";
      page.note(`app:${name}`, text(data.item ?? ""), text(data.value ?? ""));
    } else if (data?.type === "studyplatform:result") {
      page.form.querySelector("[name=_result]").value = JSON.stringify({ item: data.item, values: data.values });
      isDone = true;
      page.form.requestSubmit();
    }
  });
  page.form.querySelector(".actions button").remove(); // the prototype's result ends the step
  // Only now, or a quick prototype could say that it is ready before anybody listens.
  frame.src = frame.dataset.src;
})();
