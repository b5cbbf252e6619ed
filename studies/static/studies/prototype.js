// This script exchanges messages with an embedded prototype (docs/how-to/prototypes.md).
// It accepts them only from that frame, at the prototype's origin.
"use strict";
(() => {
  const frame = document.getElementById("prototype");
  if (!frame) return;
  const { origin } = new URL(frame.dataset.src);
  const start = JSON.parse(document.getElementById("start").textContent);
  const LONGEST_TEXT = 10_000;
  const LONGEST_NAME = 200;
  const MOST_RESULT_BYTES = 1_500_000; // With the events, the submit stays within the 2.5 MB that the server takes.

  // A text that has to be cut says so itself, and the prototype's author is told in the console.
  function shortened(text, longest, mark = `… [cut from ${text.length} characters]`) {
    if (text.length <= longest) return text;
    console.warn(`studyplatform keeps only ${longest} of the ${text.length} characters of “${text.slice(0, 40)}…”.`);
    return text.slice(0, longest - mark.length).replace(/[\uD800-\uDBFF]$/, "") + mark;
  }
  const asText = (value) => shortened(typeof value === "object" ? JSON.stringify(value) : `${value}`, LONGEST_TEXT);

  // If a result is too large to send, its longest values are cut first, so that the rest arrive whole.
  function resultText({ item, values }) {
    const fits = (result) => page.bytesOf(result) <= MOST_RESULT_BYTES;
    if (fits({ item, values })) return JSON.stringify({ item, values });
    const bySize = Object.entries(values ?? {}).map(([key, value]) => [key, value, page.bytesOf(value)]);
    const result = { item: item && asText(item), values: {}, cut: true };
    let room = MOST_RESULT_BYTES - page.bytesOf(result);
    for (const [key, value, bytes] of bySize.sort((one, other) => one[2] - other[2])) {
      const kept = bytes < room ? value : asText(value);
      const needed = page.bytesOf([key, kept]);
      if (needed > room) continue;
      result.values[key] = kept;
      room -= needed;
    }
    return JSON.stringify(result);
  }
  let isDone = false;

  addEventListener("message", ({ source, origin: from, data }) => {
    if (source !== frame.contentWindow || from !== origin || isDone) return;
    if (data?.type === "studyplatform:ready") {
      source.postMessage({ type: "studyplatform:start", ...start }, origin);
    } else if (data?.type === "studyplatform:event") {
      const name = shortened(`${data.name}`.replace(/[^\p{L}\p{M}\p{N}_.-]/gu, "_"), LONGEST_NAME, "...cut") || "_";
      page.logEvent(`app:${name}`, asText(data.item ?? ""), asText(data.value ?? ""));
    } else if (data?.type === "studyplatform:result") {
      page.form.querySelector("[name=_result]").value = resultText(data);
      isDone = true;
      page.form.requestSubmit();
    }
  });
  // The prototype's result ends the step, so the page needs no Continue button.
  page.form.querySelector(".actions button").remove();
  // The frame loads last, because a quick prototype could otherwise say that it is ready before anybody listens.
  frame.src = frame.dataset.src;
})();
