// This script keeps the preview of a draft up to date, and scales it to fit its panel.
"use strict";

const frame = document.querySelector("iframe[name=preview]");

if (frame) {
  const form = document.getElementById("previewed");
  let timer;
  const refresh = (delay) => {
    clearTimeout(timer);
    timer = setTimeout(() => form.requestSubmit(document.querySelector("[formtarget=preview]")), delay);
  };
  const fit = () => {
    const width = Number(document.querySelector("[name=width]:checked").value);
    const scale = Math.min(1, frame.parentElement.clientWidth / width);
    Object.assign(frame.style, { width: `${width}px`, height: `${100 / scale}%`, transform: `scale(${scale})` });
  };
  document.addEventListener("input", (event) => (event.target.name === "width" ? fit() : refresh(600)));
  // A late refresh would be sent with a revision that saving has just outdated.
  form.addEventListener("submit", () => clearTimeout(timer));
  frame.addEventListener("load", () => {
    if (frame.contentDocument?.querySelector("[data-waiting]")) refresh(1500);
  });
  addEventListener("resize", fit);
  fit();
  refresh(0);
}
