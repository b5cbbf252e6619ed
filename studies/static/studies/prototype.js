// This script exchanges messages with an embedded prototype (docs/how-to/prototypes.md).
// It accepts them only from that frame, at the prototype's origin.
"use strict";
(() => {
  const frame = document.getElementById("prototype");
  if (!frame) return;
  const { origin } = new URL(frame.dataset.src);
  const start = JSON.parse(document.getElementById("start").textContent);
  const asText = (value) => (typeof value === "object" ? JSON.stringify(value) : `${value}`).slice(0, 200);
  let isDone = false;

  addEventListener("message", ({ source, origin: from, data }) => {
    if (source !== frame.contentWindow || from !== origin || isDone) return;
    if (data?.type === "studyplatform:ready") {
      source.postMessage({ type: "studyplatform:start", ...start }, origin);
    } else if (data?.type === "studyplatform:event") {
      const name = `${data.name}`.replace(/[^A-Za-z0-9_.-]/g, "_").slice(0, 28) || "_";
      page.logEvent(`app:${name}`, asText(data.item ?? ""), asText(data.value ?? ""));
    } else if (data?.type === "studyplatform:result") {
      page.form.querySelector("[name=_result]").value = JSON.stringify({ item: data.item, values: data.values });
      isDone = true;
      page.form.requestSubmit();
    }
  });
  // The prototype's result ends the step, so the page needs no Continue button.
  page.form.querySelector(".actions button").remove();
  // The frame loads last, because a quick prototype could otherwise say that it is ready before anybody listens.
  frame.src = frame.dataset.src;
})();
