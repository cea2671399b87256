// Keeps what was typed into a form marked `data-draft` until it is saved, for as long as the tab lives.
// A draft holds only the fields that differ from what the page gave, so it never brings back old values.

const KEPT = "textarea, select, input:not([type=hidden], [type=file], [type=password], [type=checkbox]), input[data-kept]";

// A browser may refuse storage, and the forms must work all the same.
export const remembered = {
  get(key) {
    try {
      return JSON.parse(sessionStorage.getItem(key));
    } catch {
      return null;
    }
  },
  set(key, value) {
    try {
      if (value) sessionStorage.setItem(key, JSON.stringify(value));
      else sessionStorage.removeItem(key);
    } catch {}
  },
};

// `data-draft` names the user, so a draft outlasts their signing in again, and nobody else is given it.
export function keyOf(kind, form) {
  return `${kind} ${form.dataset.draft ?? form.elements.csrf?.value.slice(0, 12)} ${form.getAttribute("action")}`;
}

function controlsOf(form) {
  const named = new Map();
  for (const control of form.querySelectorAll(KEPT)) {
    if (control.name && !control.closest(".outcome")) named.set(control.name, [...(named.get(control.name) ?? []), control]);
  }
  return named;
}

function valuesOf(controls) {
  // Of a list of boxes, only those that were changed are kept, since the list may grow meanwhile.
  if (controls[0].type === "checkbox") return controls.filter((box) => box.checked !== box.defaultChecked).map((box) => [box.value, box.checked]);
  return controls.filter((control) => control.type !== "radio" || control.checked).map((control) => control.value);
}

const given = new WeakMap();

export function isEdited(form) {
  return [...controlsOf(form)].some(([name, controls]) => JSON.stringify(valuesOf(controls)) !== given.get(form).get(name));
}

function keep(form) {
  const draft = new Map(remembered.get(keyOf("draft", form)));
  for (const [name, controls] of controlsOf(form)) {
    const values = valuesOf(controls);
    if (JSON.stringify(values) === given.get(form).get(name)) draft.delete(name);
    else draft.set(name, values);
  }
  remembered.set(keyOf("draft", form), draft.size && [...draft]);
}

function restore(form) {
  const draft = new Map(remembered.get(keyOf("draft", form)));
  const named = [...controlsOf(form)];
  given.set(form, new Map(named.map(([name, controls]) => [name, JSON.stringify(valuesOf(controls))])));
  const drafted = named.filter(([name]) => draft.has(name));
  for (const [name, controls] of drafted) {
    for (const [place, value] of draft.get(name).entries()) {
      if (controls[0].type === "radio") form.elements[name].value = value;
      else if (controls[0].type === "checkbox") for (const box of controls) box.checked = box.value === value[0] ? value[1] : box.checked;
      else (controls[place] ??= addCopy(controls[place - 1])).value = value;
    }
    controls[0].closest("details")?.setAttribute("open", "");
  }
  if (drafted.length) {
    const textContent = "What you entered here earlier is back. It is not saved yet. ";
    const note = Object.assign(document.createElement("p"), { className: "notice warn draft", textContent });
    const discard = Object.assign(document.createElement("button"), { type: "button", className: "small", textContent: "Discard it" });
    discard.onclick = () => (dropDraft(form), location.reload());
    note.append(discard);
    form.prepend(note);
  }
}

export function addCopy(control) {
  const copy = control.cloneNode(true);
  copy.value = "";
  control.after(copy);
  return copy;
}

// Other pages of the same form, such as the next questions, keep their part of the draft.
export function dropDraft(form) {
  const named = controlsOf(form);
  const rest = (remembered.get(keyOf("draft", form)) ?? []).filter(([name]) => !named.has(name));
  remembered.set(keyOf("draft", form), rest.length && rest);
  form.querySelector(".draft")?.remove();
}

for (const form of document.querySelectorAll("form[data-draft]")) {
  restore(form);
  form.addEventListener("input", () => keep(form));
}
