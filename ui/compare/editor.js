const PAUSE_MS = 50;
const LONG_PAUSE_MS = 400; // A long text costs seconds to count, so wait until the typing has stopped.
const LONG_TEXT = 20_000;
const number = (value) => value.toLocaleString("en");

// Streamlit adds a history entry for each change of the link. Typing must not bury the Back button.
function keepTypingOutOfHistory() {
  if (history.tokenloupePush) return;
  history.tokenloupePush = history.pushState;
  const withoutText = (address) => {
    const url = new URL(address, location);
    url.searchParams.delete("text");
    url.searchParams.sort();
    return url.href;
  };
  history.pushState = (state, title, address) => {
    const typing = history.tokenloupeTyped && withoutText(address) === withoutText(location);
    (typing ? history.replaceState : history.tokenloupePush).call(history, state, title, address);
  };
}

function mount(parent) {
  const root = document.createElement("div");
  root.className = "editor";
  root.innerHTML = `
    <textarea aria-label="Text" rows="4" spellcheck="false" autocapitalize="off"
      placeholder="Type or paste any text"></textarea>
    <div class="foot"><span class="size"></span><span class="share">
      <span class="unshared" hidden>Too long for a link: it keeps the other choices only.</span>
      <button type="button">Copy link</button></span></div>`;
  parent.append(root);
  const editor = { box: root.querySelector("textarea"), root };
  const { box } = editor;

  const send = () => {
    const text = box.value.toWellFormed();
    if (editor.composing || !measure(editor, text)) return;
    history.tokenloupeTyped = true;
    editor.report("typed", { text, serial: editor.serial, edit: window.tokenloupeEdits });
  };
  const schedule = () => {
    window.tokenloupeEdits = (window.tokenloupeEdits ?? 0) + 1;
    clearTimeout(editor.timer);
    editor.timer = setTimeout(send, box.value.length > LONG_TEXT ? LONG_PAUSE_MS : PAUSE_MS);
  };
  box.addEventListener("beforeinput", (event) => {
    if ((event.data?.length ?? 0) < LONG_TEXT) return;
    const { value, selectionStart, selectionEnd } = box;
    // Refused before the browser spends seconds on laying it out.
    if (!measure(editor, value.slice(0, selectionStart) + event.data + value.slice(selectionEnd))) {
      event.preventDefault();
    }
  });
  box.addEventListener("input", schedule);
  box.addEventListener("compositionstart", () => (editor.composing = true));
  box.addEventListener("compositionend", () => {
    editor.composing = false;
    schedule();
  });
  // From outside the shadow root this is no text field, so Streamlit would take R and C as shortcuts.
  for (const type of ["keydown", "keyup"]) box.addEventListener(type, (event) => event.stopPropagation());

  const button = root.querySelector("button");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(location.href);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Copy it from the address bar";
    }
    setTimeout(() => (button.textContent = "Copy link"), 2000);
  });
  keepTypingOutOfHistory();
  return editor;
}

// States the text's size, and whether it is within the limit.
function measure({ root, box, limit }, text) {
  const bytes = new TextEncoder().encode(text);
  const characters = bytes.reduce((count, byte) => count + ((byte & 0xc0) !== 0x80), 0);
  const size = root.querySelector(".size");
  const within = bytes.length <= limit;
  if (within) box.classList.toggle("long", text.length >= LONG_TEXT);
  size.classList.toggle("over", !within);
  size.role = within ? null : "alert";
  size.textContent = within
    ? `${number(characters)} characters · ${number(bytes.length)} bytes · up to ${limit / 1e6} MB`
    : `Not counted: ${number(bytes.length)} bytes, and the limit is ${limit / 1e6} MB. ` +
      "Shorten it, or measure it as a file in Your Data.";
  return within;
}

export default function ({ parentElement, data, setStateValue }) {
  const editor = (parentElement.editor ??= mount(parentElement));
  Object.assign(editor, { report: setStateValue, limit: data.limit });
  editor.root.querySelector(".unshared").hidden = data.fits;
  if (editor.serial !== data.serial) {
    clearTimeout(editor.timer);
    history.tokenloupeTyped = false;
    editor.serial = data.serial;
    measure(editor, data.text);
    editor.box.value = data.text;
  }
}
