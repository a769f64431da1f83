// Fetches parts of a page and puts them in place. The server has rendered and escaped them.
"use strict";

const TYPING_MS = 120;
const POLL_MS = 600;

/** @type {(id: string | undefined) => HTMLElement} */
const byId = (id) => document.getElementById(id ?? "") ?? document.body;

/** @type {(mark: Element | null | undefined) => void} */
function reveal(mark) {
  document.querySelector("mark.current")?.classList.remove("current");
  mark?.classList.add("current");
  mark?.scrollIntoView({ block: "center" });
}

/** A search as it is typed. @type {(form: HTMLFormElement) => void} */
function makeLive(form) {
  const target = byId(form.dataset.live);
  const isFind = target.id === "text";
  let pending = new AbortController();
  let timer = 0;
  const refresh = async () => {
    pending.abort();
    pending = new AbortController();
    const filled = [...new FormData(form)].filter(([, value]) => value).map(([name, value]) => [name, String(value)]);
    const query = `?${new URLSearchParams(filled)}`;
    const response = await fetch(`${query}&partial=true`, { signal: pending.signal });
    history.replaceState(null, "", query);
    if (!response.ok) return location.reload();
    target.innerHTML = await response.text();
    if (isFind) reveal(target.querySelector("mark"));
  };
  /** @type {(event: Event) => void} */
  const schedule = (event) => {
    // Pinyin that is still being composed is not a search.
    if (event instanceof InputEvent && event.isComposing) return;
    clearTimeout(timer);
    timer = setTimeout(() => refresh().catch(() => {}), TYPING_MS);
  };
  form.addEventListener("input", schedule);
  form.addEventListener("compositionend", schedule);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const marks = isFind ? [...target.querySelectorAll("mark")] : [];
    reveal(marks[(marks.findIndex((mark) => mark.classList.contains("current")) + 1) % marks.length]);
  });
}

/** @type {(form: HTMLFormElement, target: HTMLElement) => Promise<void>} */
async function stream(form, target) {
  const body = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  const response = await fetch(form.action, { method: "POST", body });
  if (!response.ok || !response.body) return location.reload();
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    if (lines.length) target.innerHTML = JSON.parse(lines[lines.length - 1]);
  }
  // So that the answer is still there after following a citation and coming back.
  history.replaceState({ answer: target.innerHTML }, "");
}

/** @type {(target: HTMLElement) => Promise<void>} */
async function poll(target) {
  let shown = "";
  while (target.querySelector("[data-poll]")) {
    await new Promise((resume) => setTimeout(resume, POLL_MS));
    // Krawl may be restarting, and will carry on.
    const response = await fetch("?partial=true").catch(() => null);
    if (response && response.status >= 400 && response.status < 500) return location.reload();
    const latest = response?.ok ? await response.text() : shown;
    if (latest !== shown) target.innerHTML = shown = latest;
  }
}

for (const form of document.forms) {
  const button = form.querySelector("button");
  if (form.dataset.live) makeLive(form);
  if (form.dataset.busy && button) form.addEventListener("submit", () => (button.textContent = form.dataset.busy ?? ""));
  if (form.dataset.stream && button) {
    const target = byId(form.dataset.stream);
    if (history.state?.answer) target.innerHTML = history.state.answer;
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      button.disabled = true;
      await stream(form, target).catch(() => (target.textContent = document.body.dataset.offline ?? ""));
      button.disabled = false;
    });
  }
}

// A cover's address may have expired.
document.addEventListener("error", ({ target }) => target instanceof HTMLImageElement && target.remove(), true);
document.querySelector("[data-back]")?.addEventListener("click", (event) => {
  if (!document.referrer) return;
  event.preventDefault();
  history.back();
});
document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input.search, input[type=search]");
  if (event.key !== "/" || document.activeElement?.matches("input, textarea") || !(search instanceof HTMLElement)) return;
  event.preventDefault();
  search.focus();
});
reveal(document.querySelector(".prose mark") ?? document.querySelector(".reader mark"));
poll(byId("progress"));
