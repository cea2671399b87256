// Small comforts on every page. Each page can be read without them.

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function enhance(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    time.textContent = dates.format(new Date(time.dateTime));
  }
  for (const input of root.querySelectorAll("input[data-own-zone]")) {
    input.value ||= dates.resolvedOptions().timeZone;
    input.list.replaceChildren(...Intl.supportedValuesOf("timeZone").map((zone) => new Option(zone)));
  }
}

enhance(document);
document.addEventListener("outcome", (event) => enhance(event.target));

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-print]")) print();

  // A suggested item goes into the first free menu of its question.
  const suggestion = event.target.closest("[data-suggest]");
  if (suggestion) {
    const row = suggestion.closest(".question");
    const menus = [...row.querySelectorAll("select")];
    if (!menus.some((menu) => menu.value === suggestion.value)) {
      (menus.find((menu) => !menu.value) ?? addMenu(row)).value = suggestion.value;
    }
  }
  if (event.target.closest("[data-suggest-all]")) {
    for (const row of document.querySelectorAll(".question")) {
      row.querySelector("select").value ||= row.querySelector("[data-suggest]")?.value ?? "";
    }
  }
  const more = event.target.closest("[data-add-menu]");
  if (more) addMenu(more.closest(".question")).focus();
});

function addMenu(row) {
  const last = [...row.querySelectorAll("select")].at(-1);
  const menu = last.cloneNode(true);
  menu.value = "";
  last.after(menu);
  return menu;
}

// A map that is wider than the screen opens on the item that it is about.
for (const frame of document.querySelectorAll(".map")) {
  const drawing = [...frame.children].find((child) => child.getBoundingClientRect().width);
  const box = (drawing.querySelector(".centre") ?? drawing.querySelector("g")).getBoundingClientRect();
  frame.scrollLeft = box.left - frame.getBoundingClientRect().left - (frame.clientWidth - box.width) / 2;
}

// A notice belongs to the step that led here, and not to a reload or a bookmark.
const address = new URL(location);
if (address.searchParams.has("done")) {
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
}
