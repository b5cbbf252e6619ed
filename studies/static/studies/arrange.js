// This script lets a researcher drag the parts of a design. A drop sends the same form as a part's buttons do.
"use strict";

let dragged = null;

// Return the part under the pointer and whether the drop is after it, or null if the dragged part cannot go there.
function dropPlace(event) {
  const selector = `.parts[data-family="${dragged?.parentElement.dataset.family}"] > li`;
  const over = event.target.closest?.(selector);
  if (!dragged || !over || dragged.contains(over)) return null;
  const { top, height } = over.getBoundingClientRect();
  return { over, isAfter: event.clientY > top + height / 2 };
}

function clearDropMarks() {
  for (const part of document.querySelectorAll(".drop-before, .drop-after")) {
    part.classList.remove("drop-before", "drop-after");
  }
}

document.addEventListener("dragstart", (event) => {
  dragged = event.target.matches?.(".grip") ? event.target.closest("li") : null;
  if (dragged) event.dataTransfer.setData("text/plain", dragged.id);
});

document.addEventListener("dragover", (event) => {
  const place = dropPlace(event);
  clearDropMarks();
  if (!place) return;
  event.preventDefault();
  place.over.classList.add(place.isAfter ? "drop-after" : "drop-before");
});

document.addEventListener("dragend", clearDropMarks);

document.addEventListener("drop", (event) => {
  const place = dropPlace(event);
  if (!place) return;
  event.preventDefault();
  const list = place.over.parentElement;
  const index = [...list.children].indexOf(place.over);
  const value = `${list.dataset.list}@${place.isAfter ? index + 1 : index}`;
  const form = dragged.querySelector("form");
  form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "to", value }));
  form.submit();
});

// The moved part keeps the focus, so that the same key moves it on.
addEventListener("load", () => {
  const query = new URLSearchParams(location.search);
  const form = document.getElementById(`part-${query.get("moved")}`)?.querySelector("form");
  const buttons = [...(form?.querySelectorAll("button:enabled") ?? [])];
  const pressed = buttons.find((button) => button.value === query.get("by")) ?? buttons[0];
  setTimeout(() => pressed?.focus());
});
