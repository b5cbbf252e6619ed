"use strict";

// Dragging a part sends the same form as its buttons do.
let dragged = null;

function dropPlace(event) {
  const selector = `.parts[data-family="${dragged?.parentElement.dataset.family}"] > li`;
  const over = event.target.closest?.(selector);
  if (!dragged || !over || dragged.contains(over)) return null;
  const { top, height } = over.getBoundingClientRect();
  return { over, isAfter: event.clientY > top + height / 2 };
}

function unmark() {
  for (const each of document.querySelectorAll(".drop-before, .drop-after")) each.classList.remove("drop-before", "drop-after");
}

document.addEventListener("dragstart", (event) => {
  dragged = event.target.matches?.(".grip") ? event.target.closest("li") : null;
  if (dragged) event.dataTransfer.setData("text/plain", dragged.id);
});

document.addEventListener("dragover", (event) => {
  const place = dropPlace(event);
  unmark();
  if (!place) return;
  event.preventDefault();
  place.over.classList.add(place.isAfter ? "drop-after" : "drop-before");
});

document.addEventListener("dragend", unmark);

document.addEventListener("drop", (event) => {
  const place = dropPlace(event);
  if (!place) return;
  event.preventDefault();
  const [list, form] = [place.over.parentElement, dragged.querySelector("form")];
  const value = `${list.dataset.list}@${[...list.children].indexOf(place.over) + place.isAfter}`;
  form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "to", value }));
  form.submit();
});

// The moved part keeps the focus, so that the same key moves it on.
addEventListener("load", () => {
  const asked = new URLSearchParams(location.search);
  const form = document.getElementById(`part-${asked.get("moved")}`)?.querySelector("form");
  const buttons = [...(form?.querySelectorAll("button:enabled") ?? [])];
  setTimeout(() => (buttons.find((each) => each.value === asked.get("by")) ?? buttons[0])?.focus());
});
