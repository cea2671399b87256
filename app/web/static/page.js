// Small comforts on every page. Each page can be read without them.

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const days = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const ticks = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short" });

function enhance(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    time.textContent = ("day" in time.dataset ? days : dates).format(new Date(time.dateTime));
  }
  for (const tick of root.querySelectorAll("text[data-day]")) {
    tick.textContent = ticks.format(new Date(tick.dataset.day));
  }
  for (const input of root.querySelectorAll("input[data-today]")) {
    input.valueAsNumber = Date.now() - new Date().getTimezoneOffset() * 60_000;
    input.max = input.value;
  }
  for (const input of root.querySelectorAll("input[data-own-zone]")) {
    input.value ||= dates.resolvedOptions().timeZone;
    input.list?.replaceChildren(...Intl.supportedValuesOf("timeZone").map((zone) => new Option(zone)));
  }
}

enhance(document);
// On a phone the course's tabs scroll sideways.
const tab = document.querySelector(".course-bar [aria-current]");
tab?.parentElement.scrollBy(tab.getBoundingClientRect().right - innerWidth * 0.7, 0);
document.addEventListener("outcome", (event) => enhance(event.target));

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-print]")) print();
});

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
