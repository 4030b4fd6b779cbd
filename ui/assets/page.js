// The PNG and SVG buttons of ui.figures press Plotly's own export, so the server needs no renderer.
window.tokenloupeSave ??= (event) => {
  const button = event.target.closest?.(".tl-save button");
  const plot = button?.closest('[class*="st-key-figure-"]').querySelector(".js-plotly-plot");
  if (!plot) return;
  const { format, file } = button.dataset;
  const size = { width: Math.max(plot._fullLayout.width, 900), height: plot._fullLayout.height };
  plot._context.toImageButtonOptions = { format, filename: file, scale: format === "png" ? 2 : 1, ...size };
  plot.querySelector('.modebar-btn[data-title^="Download plot"]').click();
};
document.addEventListener("click", window.tokenloupeSave);

// ui.figures.on_click. Streamlit's own selections don't work on a heatmap, so a click changes the URL.
// A redraw can drop a chart's listeners, so each press sets this one anew.
window.tokenloupeFollow ??= (event) => {
  const plot = event.target.closest?.(".js-plotly-plot");
  if (!plot?.layout?.meta?.link) return;
  plot.followClick ??= ({ points: [point] }) => {
    if (!point?.customdata) return;
    const { keys, params } = plot.layout.meta.link;
    const url = new URL(location);
    keys.forEach((key, at) => url.searchParams.set(key, point.customdata[at]));
    Object.entries(params).forEach(([key, value]) => url.searchParams.set(key, value));
    history.pushState({}, "", url);
    dispatchEvent(new PopStateEvent("popstate"));
  };
  plot.removeListener("plotly_click", plot.followClick);
  plot.on("plotly_click", plot.followClick);
};
document.addEventListener("pointerdown", window.tokenloupeFollow, { capture: true });
