// Sliders, and a way to take back an optional answer. Without it, a slider is its box for a number.
"use strict";
(() => {
  const tell = (input) => input.dispatchEvent(new Event("input", { bubbles: true }));

  for (const range of page.form.querySelectorAll("input[data-untouched]")) {
    const box = range.nextElementSibling;
    const show = () => {
      const isSet = box.value.trim() !== "" && !Number.isNaN(Number(box.value));
      if (isSet) range.value = box.value;
      range.classList.toggle("untouched", !isSet);
      range.ariaValueText = isSet ? null : range.dataset.untouched;
    };
    const take = () => {
      box.value = range.value;
      tell(box);
    };
    // A tap on the resting value changes nothing, so it sends no input event.
    for (const kind of ["input", "click"]) range.addEventListener(kind, (event) => event.defaultPrevented || take());
    range.addEventListener("keydown", ({ key }) => key === " " && take());
    box.addEventListener("input", show);
    range.hidden = false;
    show();
  }

  for (const group of page.form.querySelectorAll("[data-clear]:has([type=radio])")) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "clear" });
    button.textContent = group.dataset.clear;
    const show = () => (button.hidden = !group.querySelector(":checked"));
    button.addEventListener("click", () => {
      const chosen = group.querySelector(":checked");
      chosen.checked = false;
      tell(chosen);
      chosen.focus();
    });
    group.addEventListener("input", show);
    group.append(button);
    show();
  }
})();
