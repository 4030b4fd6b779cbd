// The PNG and SVG buttons of ui.figures press Plotly's own export, so the server needs no renderer.
window.tokenloupeSave ??= (event) => {
  const button = event.target.closest?.(".tl-save button");
  const plot = button?.closest('[class*="st-key-figure-"]').querySelector(".js-plotly-plot");
  if (!plot) return;
  const { format, file } = button.dataset;
  plot._context.toImageButtonOptions = { format, filename: file, scale: format === "png" ? 2 : 1 };
  plot.querySelector('.modebar-btn[data-title^="Download plot"]').click();
};
document.addEventListener("click", window.tokenloupeSave);
