// This script adds sliders, unticks answers that rule each other out, and lets a tester clear an optional answer.
// Without it, a slider question has only its box for a number.
"use strict";
(() => {
  const announceInput = (input) => input.dispatchEvent(new Event("input", { bubbles: true }));

  for (const range of page.form.querySelectorAll("input[data-untouched]")) {
    const box = range.nextElementSibling;
    const show = () => {
      const isSet = box.value.trim() !== "" && !Number.isNaN(Number(box.value));
      if (isSet) range.value = box.value;
      range.classList.toggle("untouched", !isSet);
      range.ariaValueText = isSet ? null : range.dataset.untouched;
    };
    const copyToBox = () => {
      box.value = range.value;
      announceInput(box);
    };
    // A tap on the resting value changes nothing, so it sends no input event.
    for (const kind of ["input", "click"]) {
      range.addEventListener(kind, (event) => {
        if (!event.defaultPrevented) copyToBox();
      });
    }
    range.addEventListener("keydown", ({ key }) => {
      if (key === " ") copyToBox();
    });
    box.addEventListener("input", show);
    range.hidden = false;
    show();
  }

  // One answer rules out another, so the newer one takes the older back instead of ending in a message.
  page.form.addEventListener("input", ({ target }) => {
    const group = target.closest(".question");
    const isAnswered = target.matches("[type=checkbox], [type=radio]") ? target.checked : target.value;
    if (!group || !isAnswered) return;
    if (target.matches(".other")) {
      const option = target.previousElementSibling.querySelector("input");
      if (option && !option.checked) option.click();
      return;
    }
    const isExclusive = (input) => input.matches("[data-alone], [type=checkbox][value^=':']");
    for (const other of group.querySelectorAll("input:not([type=range], .other), select, textarea")) {
      if (other === target || !(isExclusive(target) || isExclusive(other))) continue;
      if (other.type === "checkbox") other.checked = false;
      else if (other.type !== "radio" && other.value) {
        other.value = "";
        announceInput(other);
      }
    }
  }, true);

  for (const group of page.form.querySelectorAll("[data-clear]:has([type=radio])")) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "clear" });
    button.textContent = group.dataset.clear;
    const show = () => (button.hidden = !group.querySelector(":checked"));
    button.addEventListener("click", () => {
      const chosen = group.querySelector(":checked");
      chosen.checked = false;
      announceInput(chosen);
      chosen.focus();
    });
    group.addEventListener("input", show);
    group.append(button);
    show();
  }
})();
