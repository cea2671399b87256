// A preview holds only for the roles and answers that it was made with. See templates/parts/sheet.html.

document.addEventListener("input", ({ target }) => {
  if (target.closest("[data-sheet], [data-per-file]") && target.form.querySelector(".if-current")) {
    target.form.dataset.changed = "";
  }
  // Another tab has other columns and rows.
  if (target.matches("[data-sheet] [name=sheet]")) {
    for (const menu of target.form.querySelectorAll(".sheet select")) menu.disabled = true;
  }
});

document.addEventListener("outcome", ({ target }) => {
  delete target.closest("form")?.dataset.changed;
  // On a phone the first menu in doubt may lie far to the right.
  const menu = target.querySelector(".sheet thead .doubted");
  if (menu) menu.closest(".sheet").scrollLeft = menu.closest("th").offsetLeft - 120;
});
