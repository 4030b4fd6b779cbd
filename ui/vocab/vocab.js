// A plain link would reload the page and start a new session, which loses a visitor's own tokenizers.
window.tokenloupeVocabLink ??= (event) => {
  const link = event.target.closest?.("a[data-vocab]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState({}, "", link.href);
  dispatchEvent(new PopStateEvent("popstate"));
  if (!link.classList.contains("vx-card")) document.querySelector("h1").scrollIntoView({ block: "center" });
};
document.addEventListener("click", window.tokenloupeVocabLink);
