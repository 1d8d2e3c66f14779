// Corrects four things in the browser: Streamlit's history, double-clicks and lost connections, and clicks on a chart.
// frame.py runs this again on every rerun, so whatever must exist only once is kept on `window`.

// Streamlit adds a history entry for every change to the URL, so Back would take many presses to leave a page.
history.pushState = (state, title, url) => {
  const samePage = new URL(url, location.href).pathname === location.pathname;
  History.prototype[samePage ? "replaceState" : "pushState"].call(history, state, title, url);
};

// A button takes one click: not the second of a double-click, which may land on whatever the first one drew,
// and not another until the server has drawn it again. Those whose key starts with "repeat" take all.
window.oneClick ??= (event) => {
  const button = event.target.closest("button, summary, [role=menuitem]");
  if (!button || button.closest("[class*=st-key-repeat], [data-testid=stNumberInput]")) return;
  const busy = button === window.lastClicked && button.closest("[data-stale=true]");
  window.lastClicked = button.closest(".stButton, .stFormSubmitButton") && button;
  if (event.detail > 1 || busy) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
};
addEventListener("click", window.oneClick, true);

// Plotly selects the point that is hovered over, and handles a pointer's last move up to 50 ms late. If the button is
// down by then, it forgets the point and the click selects nothing. So the hover is held for as long as the press.
window.holdHover ??= (event) => {
  const chart = event.target.closest(".js-plotly-plot");
  if (!chart) return;
  const refuse = () => false;
  chart.on("plotly_beforehover", refuse);
  addEventListener("mouseup", () => chart.removeListener("plotly_beforehover", refuse), { capture: true, once: true });
};
addEventListener("mousedown", window.holdHover, true);

// From a lost connection until the page has been drawn again, page.css hides each control that would do nothing.
if (!window.watchingConnection) {
  const app = document.querySelector("[data-testid=stApp]");
  let redrawing = false;
  window.watchingConnection = new MutationObserver(() => {
    const connected = app.dataset.testConnectionState === "CONNECTED";
    const idle = app.dataset.testScriptState === "notRunning";
    if (!connected || (redrawing && idle)) document.body.classList.toggle("ml-reconnecting", !connected);
    redrawing = connected && !idle;
  });
  window.watchingConnection.observe(app, { attributes: true });
}
