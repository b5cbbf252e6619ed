"use strict";

const byId = (id) => document.getElementById(id);
const cards = () => [...document.querySelectorAll(".comment")];
let current = null;
let passage = null; // [start, end] in the current comment, in UTF-16 units
let saving = Promise.resolve();
let unsaved = 0;
const lost = new Set();

const textNode = () => current.querySelector(".said").firstChild;

function select(span) {
  passage = span;
  if (!window.Highlight) return;
  const range = new Range();
  if (span) {
    range.setStart(textNode(), span[0]);
    range.setEnd(textNode(), span[1]);
  }
  CSS.highlights.set("passage", new Highlight(range));
}

function choose(card, focus = true) {
  if (!card) return;
  if (card !== current) {
    current?.classList.remove("current");
    current = card;
    card.classList.add("current");
    select(null);
  }
  if (focus) card.focus();
}

// One request at a time, so that quick keys are stored in the order in which they were pressed.
function send(card, fields) {
  const form = card.querySelector("form");
  const body = new URLSearchParams({ script: 1, csrfmiddlewaretoken: form.csrfmiddlewaretoken.value, ...fields });
  if (passage && card === current) {
    // The server counts code points, of which an emoji is one.
    const [start, end] = passage.map((at) => [...textNode().data.slice(0, at)].length);
    body.set("start", start);
    body.set("end", end);
  }
  unsaved += 1;
  saving = saving.then(async () => {
    try {
      const response = await fetch(form.getAttribute("action"), { method: "POST", body });
      if (response.redirected) throw new Error("You are signed out.");
      if (!response.ok) throw new Error(response.status === 422 ? await response.text() : "Reload the page.");
      show(card, new DOMParser().parseFromString(await response.text(), "text/html"));
    } catch (error) {
      lost.add(`“${card.querySelector(".said").textContent.slice(0, 40)}”`);
      byId("problem").textContent = `A change to ${[...lost].join(" and to ")} was not saved. ${error.message}`;
    }
    unsaved -= 1;
  });
}

function show(card, answer) {
  const fresh = answer.querySelector(".comment");
  const form = card.querySelector("form");
  const box = form.elements.namedItem("name");
  const [isTyping, hadFocus] = [document.activeElement === box, form.contains(document.activeElement)];
  card.classList.toggle("done", fresh.classList.contains("done"));
  fresh.querySelector("[name=name]").replaceWith(box); // the next name may be half typed
  form.replaceChildren(...fresh.querySelector("form").childNodes);
  if (hadFocus) (isTyping ? box : card).focus();
  for (const id of ["codes", "read"]) byId(id).replaceWith(answer.getElementById(id));
}

function move(step) {
  const next = cards()[cards().indexOf(current) + step];
  if (next) choose(next);
  else if (step > 0) saving.then(() => lost.size || byId("next")?.click());
}

function moveSentence(step, extend) {
  const parts = [...new Intl.Segmenter(undefined, { granularity: "sentence" }).segment(textNode().data)];
  const spans = parts.map((part) => [part.index, part.index + part.segment.trimEnd().length]).filter(([a, b]) => a < b);
  const next = step > 0 ? spans.find(([a]) => !passage || a >= passage[1]) : spans.findLast(([, b]) => !passage || b <= passage[0]);
  if (next) select(extend && passage ? [Math.min(next[0], passage[0]), Math.max(next[1], passage[1])] : next);
}

const toggle = (button) => button && send(current, { action: "toggle", code: button.dataset.code });

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  s: () => send(current, { action: "star" }),
  c: () => current.querySelector("[name=name]").focus(),
  "/": () => document.querySelector("[type=search]").focus(),
  ArrowRight: (event) => moveSentence(1, event.shiftKey),
  ArrowLeft: (event) => moveSentence(-1, event.shiftKey),
  Escape: () => select(null),
  Enter: () => {
    send(current, { action: "done" });
    move(1);
  },
};

document.addEventListener("keydown", (event) => {
  if (!current || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) return event.key === "Escape" && current.focus();
  if (event.key === "Enter" && (event.repeat || event.target.matches("a, button, summary"))) return;
  if (/^[1-9]$/.test(event.key)) toggle(byId("codes").querySelectorAll("button")[event.key - 1]);
  else if (KEYS[event.key]) KEYS[event.key](event);
  else return;
  event.preventDefault();
});

document.addEventListener("focusin", (event) => choose(event.target.closest(".comment"), false));

document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  if (!current || !selection.rangeCount || !selection.containsNode(textNode(), true)) return;
  const range = selection.getRangeAt(0);
  const start = range.startContainer === textNode() ? range.startOffset : 0;
  const end = range.endContainer === textNode() ? range.endOffset : textNode().length;
  select(start < end ? [start, end] : null);
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-code]");
  if (!button || !current || event.detail > 1) return;
  toggle(button);
  current.focus();
});

byId("comments").addEventListener("submit", (event) => {
  event.preventDefault();
  const [card, box] = [event.target.closest(".comment"), event.target.elements.namedItem("name")];
  const { name, value } = event.submitter;
  if (value === "code" && !box.value.trim()) return box.focus();
  send(card, { [name]: value, name: box.value });
  if (value === "code") box.value = "";
  card.focus();
});

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

choose(document.querySelector(".comment:target") ?? cards()[0], false);
current?.focus({ preventScroll: true });
