// The Questions page: suggestions fill its menus, and leaving for more questions saves the choices first.

import { addCopy, isEdited } from "./drafts.js";

const form = document.querySelector("form.question-map");

function choose(row, item) {
  const menus = [...row.querySelectorAll("select")];
  if (menus.some((menu) => menu.value === item)) return;
  const menu = menus.find((free) => !free.value) ?? addCopy(menus.at(-1));
  menu.value = item;
  menu.dispatchEvent(new Event("input", { bubbles: true }));
}

function fillIn() {
  for (const row of form.querySelectorAll(".question")) {
    if ([...row.querySelectorAll("select")].some((menu) => menu.value)) continue;
    for (const button of row.querySelectorAll("[data-item=first]")) choose(row, button.value);
  }
}

form.addEventListener("click", (event) => {
  const control = event.target.closest("button, a");
  const row = control?.closest(".question");
  if (!control) return;
  if (control.matches("[data-item]")) choose(row, control.value);
  if (control.matches("[data-fill-in]")) fillIn();
  if (control.matches("[data-another]")) addCopy([...row.querySelectorAll("select")].at(-1)).focus();
  if (control.matches("nav a") && isEdited(form) && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    const go = Object.assign(document.createElement("button"), { name: "then", value: control.search, hidden: true });
    form.append(go);
    form.requestSubmit(go);
    go.remove();
  }
});
