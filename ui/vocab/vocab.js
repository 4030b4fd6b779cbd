// A plain link would reload the page and start a new session, which loses a visitor's own tokenizers.
window.tokenloupeVocabLink ??= (event) => {
  const link = event.target.closest?.("a[data-vocab]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  // The other views keep their choices. A page number belongs to one list, and `of` to one id.
  const url = new URL(location);
  const given = new URL(link.href).searchParams;
  ["page", ...(given.has("id") ? ["of"] : [])].forEach((key) => url.searchParams.delete(key));
  given.forEach((value, key) => url.searchParams.set(key, value));
  history.pushState({}, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
  if (!link.classList.contains("vx-card")) document.querySelector("h1").scrollIntoView({ block: "center" });
};
document.addEventListener("click", window.tokenloupeVocabLink);
