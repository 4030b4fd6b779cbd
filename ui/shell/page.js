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

// ui.figures.on_click. Streamlit's own selections don't work on a heatmap, so the click is sent from here.
// Plotly finds the point at most every 50 ms, and gives no `plotly_click` for a tap that comes sooner.
window.tokenloupeFollow ??= (event) => {
  const plot = event.target.closest?.(".nsewdrag")?.closest(".js-plotly-plot");
  if (!plot?.layout?.meta?.link) return;
  const follow = () => {
    const customdata = plot._hoverdata?.[0]?.customdata;
    if (!customdata) return;
    const { keys, params } = plot.layout.meta.link; // Plotly leaves out `params` when it is empty.
    const chosen = Object.fromEntries(keys.map((key, at) => [key, String(customdata[at])]));
    window.tokenloupeSend("follow", { ...chosen, ...params });
  };
  clearTimeout(plot.followTimer); // Plotly repeats the browser's click.
  plot.followTimer = setTimeout(follow, plot._hoverdata ? 0 : 60);
};
document.addEventListener("click", window.tokenloupeFollow, { capture: true });

// Streamlit reconnects without a run, which would leave "Saved" on a page whose work has gone meanwhile.
window.tokenloupeReconnect ??= new MutationObserver((changes) => {
  const connected = changes.at(-1).target.dataset.testConnectionState === "CONNECTED";
  if (connected) window.tokenloupeSend("reconnect", true);
});

export default function ({ data, setTriggerValue }) {
  window.tokenloupeSend = setTriggerValue;
  const secure = location.protocol === "https:" ? "; secure" : "";
  for (const cookie of data.cookies) document.cookie = `${cookie}; path=/; samesite=strict${secure}`;
  if (document.documentElement.lang !== data.lang) {
    document.documentElement.lang = data.lang;
    rewordStreamlit(data.words);
  }
  window.tokenloupeReconnect.observe(document.querySelector(".stApp"), {
    attributeFilter: ["data-test-connection-state"],
  });
}
