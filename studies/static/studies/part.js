"use strict";

const editor = document.getElementById("previewed");
const choices = JSON.parse(document.getElementById("choices").textContent);
const make = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};
const field = (scope, name) => scope.querySelector(scope === editor ? `[name="${name}"]` : `[name$="-${name}"]`);
const edited = () => editor.dispatchEvent(new Event("input", { bubbles: true }));

// A text box stays the field that is sent; the ticks or numbers beside it only fill it in.
function offer(box, options, isWeighted) {
  box.parentElement.querySelector(".offered")?.remove();
  const lines = box.value.split("\n").map((line) => line.split("=").map((part) => part.trim())).filter(([key]) => key);
  const given = new Map(lines);
  const isListed = options?.length && lines.every(([key]) => options.some(([own]) => own === key));
  for (const each of [box, ...box.parentElement.querySelectorAll(".hint")]) each.hidden = Boolean(isListed);
  if (!isListed) return;
  const inputs = options.map(([key]) =>
    make("input", isWeighted ? { type: "number", step: "any", value: given.get(key) ?? "" } : { type: "checkbox", checked: given.has(key) }));
  const list = make("div", { className: "offered" }, ...inputs.map((input, at) => make("label", {}, input, ` ${options[at][1]}`)));
  list.addEventListener("input", () => {
    const written = inputs.map((input, at) => (isWeighted ? input.value && `${options[at][0]} = ${input.value}` : input.checked && options[at][0]));
    box.value = written.filter(Boolean).join("\n");
  });
  box.after(list);
}

function offerChoices(scope, isNewSubject = false) {
  const [question, factor, attribute] = ["question", "factor", "attribute"].map((name) => field(scope, name)?.value);
  const options = choices.question[question] ?? choices.factor[factor];
  for (const name of ["one_of", "none_of", "weights"]) {
    const box = field(scope, name);
    if (box?.hidden && isNewSubject) box.value = "";
    if (box) offer(box, options, name === "weights");
  }
  const contains = field(scope, "contains");
  if (!contains) return;
  contains.parentElement.querySelector("datalist")?.remove();
  contains.setAttribute("list", `${contains.id}-tags`);
  contains.after(make("datalist", { id: `${contains.id}-tags` }, ...(choices.attribute[attribute] ?? []).map((tag) => new Option(tag))));
}

function showVaried() {
  const ticked = [...editor.querySelectorAll("[name=varies]:checked")].map((each) => each.value);
  for (const each of editor.querySelectorAll("[data-variable]")) each.hidden = !ticked.includes(each.dataset.variable);
}

function renumber(list) {
  list.querySelectorAll(".row").forEach((row, at) => {
    field(row, "place").value = at;
    row.ariaLabel = row.ariaLabel.replace(/\d+$/, at + 1);
  });
  edited();
}

function copyOf(row, list) {
  const copy = row.cloneNode(true);
  const [old, fresh] = [row.id.slice(3), `${list.id.slice(3)}-${list.querySelectorAll(".row").length}`];
  for (const each of [copy, ...copy.querySelectorAll("*")]) {
    for (const name of ["id", "name", "for", "aria-describedby"]) {
      if (each.hasAttribute(name)) each.setAttribute(name, each.getAttribute(name).replaceAll(old, fresh));
    }
  }
  row.querySelectorAll("select").forEach((select, at) => (copy.querySelectorAll("select")[at].value = select.value));
  for (const each of copy.querySelectorAll(".buttons, .errorlist, .warning")) each.remove();
  if (field(copy, "key")) field(copy, "key").value = "";
  return copy;
}

function button(text, label, act) {
  const made = make("button", { type: "button", className: "small", ariaLabel: label }, text);
  made.addEventListener("click", () => act(made));
  return made;
}

function insert(copy, after, list) {
  after.after(equip(copy, list));
  renumber(list);
  showVaried();
  copy.querySelector("input:not([type=hidden]), select")?.focus();
}

function equip(row, list) {
  const move = (other, where, pressed) => {
    if (other?.matches(".row")) other[where](row);
    renumber(list);
    pressed.focus();
  };
  row.append(make("span", { className: "buttons" },
    button("↑", "Move this row up", (pressed) => move(row.previousElementSibling, "before", pressed)),
    button("↓", "Move this row down", (pressed) => move(row.nextElementSibling, "after", pressed)),
    button("Duplicate", "Duplicate this row", () => insert(copyOf(row, list), row, list))));
  offerChoices(row);
  return row;
}

for (const list of editor.querySelectorAll(".rows")) {
  const rows = () => [...list.querySelectorAll(".row")];
  const spare = rows().find((row) => row.id === `${list.id}-${rows().length - 1}`).cloneNode(true);
  rows().forEach((row) => equip(row, list));
  list.append(button("Add a row", `Add a row to ${list.firstElementChild.textContent}`, () => insert(copyOf(spare, list), rows().at(-1), list)));
}

editor.addEventListener("change", ({ target }) => {
  if (/(^|-)(question|factor|attribute)$/.test(target.name)) offerChoices(target.closest(".row") ?? editor, true);
  showVaried();
});

offerChoices(editor);
showVaried();
