// Makes sure that an edit on Your chats reaches the server before a click on a button or a link takes effect.
// A grid sends an edit a moment after the click that ended it, when the page may be gone or the download stale.
// So such a click is held, and made again once the server has the edit.
window.editsFirst ??= (() => {
  const EDITORS = ".st-key-editing :is([data-testid=stDataFrame], input, textarea), #portal";
  const running = () => document.querySelector("[data-test-script-state=running]");
  const pause = () => new Promise((go) => setTimeout(go, 25));
  let patience = 0; // How long to wait for an edit to start a run, in milliseconds.
  let typing = false; // Whether text has been typed that is not yet sent.
  let held = false; // Whether a click is being held.

  // Follow what the user does in the editors, to know whether an edit may be on its way.
  const on = (kind, act) => addEventListener(kind, (event) => event.target.closest?.(EDITORS) && act(event), true);
  on("input", () => { typing = true; patience = 3000; });
  on("pointerdown", () => { patience ||= 400; });
  on("keydown", ({ key, target, shiftKey }) => {
    if (key === "Escape") patience = 0;
    else patience ||= 400;
    const inCell = target.closest("#portal") || target.matches("input");
    if (inCell && !shiftKey && ["Enter", "Tab", "Escape"].includes(key)) typing = false;
  });
  on("focusout", () => { typing = false; });
  // Once a run has started, the server has the edit.
  new MutationObserver(() => { if (running() && !typing && !held) patience = 0; })
    .observe(document.querySelector("[data-test-script-state]"), { attributeFilter: ["data-test-script-state"] });

  // Hold a click until the edit's run has started and ended. The button may have been drawn anew by then.
  addEventListener("click", async (event) => {
    const target = event.target.closest("button:not([role=tab]), a");
    if (!target || !event.isTrusted || target.closest(EDITORS) || !document.querySelector(".st-key-editing")) return;
    if (!patience && !held && !(running() && target.closest(".stDownloadButton"))) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (held) return;
    held = true;
    const start = Date.now();
    // A run that is already going may be an earlier edit's.
    while (start + Math.min(patience, 300) > Date.now()) { if (running()) patience = 300; await pause(); }
    while (start + patience > Date.now() && !running()) await pause();
    do await pause(); while (running());
    await pause();
    held = typing = false;
    patience = 0;
    const same = (other) => other.textContent === target.textContent && other.checkVisibility();
    (target.isConnected ? target : [...document.querySelectorAll(target.tagName)].find(same))?.click();
  }, true);
  return true;
})();
