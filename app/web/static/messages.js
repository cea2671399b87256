// Moves each message of a refusal beside the field that it is about, and says it in the form's words.

let placed = 0;

function controlNamed(form, name) {
  const visible = [...form.elements].filter((control) => control.type !== "hidden" && control.type !== "submit");
  return visible.find((control) => name && (control.name === name || control.dataset.field === name));
}

function labelOf(control) {
  const label = control.type === "radio" ? control.closest("fieldset")?.querySelector("legend") : control.labels?.[0];
  const words = [...(label?.childNodes ?? [])].find((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
  return words?.data.trim() ?? control.ariaLabel ?? control.name;
}

// The API may name a part of a field, such as `bands.marks.A`. Gives the control, and the part's own name.
function locate(form, path) {
  const steps = path.split(/[.[\]]+/).filter(Boolean);
  const whole = controlNamed(form, path) ?? controlNamed(form, steps.join(":"));
  if (whole) return [whole];
  const last = steps.at(-1);
  const control = steps.map((step) => controlNamed(form, step)).find(Boolean);
  return [control, control && last !== control.name && control.value.includes(last) && isNaN(last) ? last : null];
}

export function clearMessages(form) {
  for (const message of form.querySelectorAll(".field-message")) message.remove();
  for (const control of form.querySelectorAll("[aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-describedby");
  }
}

// Gives the first control that has a message.
export function placeMessages(form, outcome) {
  let first;
  for (const message of outcome.querySelectorAll("[data-about]")) {
    let [control, part] = locate(form, message.dataset.about);
    for (const code of message.querySelectorAll("code")) {
      const named = controlNamed(form, code.textContent);
      if (named) code.replaceWith(`“${labelOf(named)}”`);
      control ??= named;
    }
    if (!control) continue;
    const heading = message.querySelector("strong");
    if (part) heading.textContent = `${part}:`;
    else heading?.remove();
    message.className = "field-message";
    message.id = `message-${++placed}`;
    control.ariaInvalid = "true";
    control.setAttribute("aria-describedby", message.id);
    const field = control.closest(control.type === "radio" ? "fieldset" : "label") ?? control;
    // Inside a label, the message would otherwise become part of the control's name.
    if (field.matches("label") && !control.ariaLabel) control.ariaLabel = labelOf(control);
    if (field.matches(".field, fieldset")) field.append(message);
    else field.after(message);
    for (let fold = control.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
    first ??= control;
  }
  return first;
}
