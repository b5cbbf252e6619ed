// On a page that ends a sitting, this script forgets unsent answers and sends the tester back to their panel.
"use strict";
(() => {
  unsent.clear();
  const link = document.querySelector("[data-return-seconds]");
  // The mark is in this page's history entry, so that Back from the panel stays here and shows the code.
  if (!link || history.state?.hasReturned) return;
  history.replaceState({ hasReturned: true }, "");
  const notice = document.getElementById("returning");
  const timer = setTimeout(() => link.click(), 1000 * link.dataset.returnSeconds);
  const stay = () => {
    clearTimeout(timer);
    notice.hidden = true;
  };
  notice.querySelector("button").addEventListener("click", () => {
    stay();
    link.focus();
  });
  addEventListener("pagehide", stay);
  notice.hidden = false;
})();
