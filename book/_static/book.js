"use strict";

// MyST-NB labels a folded cell with other words than it shows, which defeats voice control.
document.addEventListener("DOMContentLoaded", () => {
  for (const summary of document.querySelectorAll("details.hide > summary")) {
    summary.removeAttribute("aria-label");
  }
});

// A browser may break a line after a formula, which would start the next line with a comma.
document.addEventListener("DOMContentLoaded", () => {
  for (const formula of document.querySelectorAll("span.math")) {
    const text = formula.nextSibling;
    const [punctuation] = (text instanceof Text && text.data.match(/^[,.;:?)]+/)) || [];
    if (!punctuation) continue;
    const unbroken = document.createElement("span");
    unbroken.style.whiteSpace = "nowrap";
    text.deleteData(0, punctuation.length);
    formula.replaceWith(unbroken);
    unbroken.append(formula, punctuation);
  }
});
