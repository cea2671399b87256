// The small steps of the pages that an LMS opens.

document.querySelector("[data-resend]")?.submit();

// An LMS lets each login be used once, so a second click would only meet its error page.
document.querySelector("[data-once]")?.addEventListener("click", ({ currentTarget: link }) => {
  const note = document.querySelector("[data-opened]");
  note.textContent = note.dataset.opened;
  setTimeout(() => link.remove());
});

// Dynamic registration ends with this message. It holds nothing private, so any origin may have it.
document.querySelector("[data-close]")?.addEventListener("click", () => {
  (window.opener ?? window.parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
});
